const UNKNOWN = "–";

const grouped = new Intl.NumberFormat("en-US", { maximumFractionDigits: 0 });
const threeDigits = new Intl.NumberFormat("en-US", { maximumSignificantDigits: 3 });
const shortened = new Intl.NumberFormat("en-US", {
  notation: "compact",
  maximumSignificantDigits: 3,
});

export function count(n: number | null): string {
  return n === null ? UNKNOWN : grouped.format(n);
}

export function compact(n: number | null): string {
  return n === null ? UNKNOWN : shortened.format(n >= 1 ? n : Number(n.toFixed(1)));
}

export function plural(n: number, noun: string): string {
  return `${count(n)} ${noun}${n === 1 ? "" : "s"}`;
}

export function bytes(n: number | null): string {
  if (n === null) return UNKNOWN;
  let scaled = Math.round(n);
  for (const unit of ["B", "kB", "MB", "GB", "TB"]) {
    if (scaled < 999.5) return `${threeDigits.format(scaled)} ${unit}`;
    scaled /= 1000;
  }
  return `${threeDigits.format(scaled)} PB`;
}

export function byteRate(n: number | null): string {
  return n === null ? UNKNOWN : `${bytes(n)}/s`;
}

export function duration(millis: number): string {
  if (millis < 1) return "under 1 ms";
  if (millis < 1000) return `${Math.round(millis)} ms`;
  if (millis < 60_000) return `${Number((millis / 1000).toFixed(1))} s`;
  const minutes = Math.round(millis / 60_000);
  return minutes < 120 ? `${minutes} min` : `${Math.round(minutes / 60)} h`;
}

function padded(n: number, digits = 2): string {
  return String(n).padStart(digits, "0");
}

export function clock(time: number): string {
  const date = new Date(time);
  return [date.getHours(), date.getMinutes(), date.getSeconds()].map((n) => padded(n)).join(":");
}

export function day(time: number): string {
  const date = new Date(time);
  return `${date.getFullYear()}-${padded(date.getMonth() + 1)}-${padded(date.getDate())}`;
}

/** A producer may stamp a record with any number, including ones that are no date. */
export function timestamp(time: number | null): string {
  if (time === null || time < 0) return UNKNOWN;
  if (Number.isNaN(new Date(time).getTime())) return String(time);
  return `${day(time)} ${clock(time)}.${padded(time % 1000, 3)}`;
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

export function sentence(text: string): string {
  return capitalised(text) + (/[.!?]$/.test(text) || text === "" ? "" : ".");
}

/** "broker 1", "brokers 1 and 2", "brokers 1, 2 and 3". */
export function brokers(ids: number[]): string {
  if (ids.length === 1) return `broker ${ids[0]}`;
  return `brokers ${ids.slice(0, -1).join(", ")} and ${ids.at(-1)}`;
}

export function percent(fraction: number): string {
  return `${(Math.min(1, Math.max(0, fraction)) * 100).toFixed(2)}%`;
}
