export type Query = Record<string, string | number | boolean | null | undefined>;

/** Leaves out what is null, undefined or empty. */
export function withQuery(path: string, query: Query): string {
  const params = new URLSearchParams();
  for (const [name, value] of Object.entries(query)) {
    if (value !== null && value !== undefined && value !== "") params.set(name, String(value));
  }
  const text = params.toString().replaceAll("+", "%20");
  return text ? `${path}?${text}` : path;
}
