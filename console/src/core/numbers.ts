/** The first of 1, 2, 5, 10, 20, 50 and so on that is at least `n`. */
export function roundUpNicely(n: number): number {
  const power = 10 ** Math.floor(Math.log10(Math.max(1, n)));
  return power * ([1, 2, 5].find((multiple) => multiple * power >= n) ?? 10);
}

export function clamp(n: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(highest, n));
}
