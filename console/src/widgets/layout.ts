import { type Child, h } from "../core/dom";
import { percent, sentence } from "../core/format";
import type { Poll } from "../core/poll";
import { TONE_ICONS, type Tone } from "./badges";
import { icon } from "./icons";

interface Heading {
  title: string;
  /** The pages above this one, as text and address. */
  trail?: [string, string][];
  badges?: Child;
  lead?: Child;
  actions?: Child;
}

export function heading({ title, trail, badges, lead, actions }: Heading): Child {
  const crumbs = trail?.map(([text, href]) => h("a", { href }, text));
  return h(
    "div.heading",
    h(
      "div",
      crumbs && h("nav.trail", { "aria-label": "Breadcrumb" }, crumbs),
      h("div.title", h("h1", title), badges),
      lead !== undefined && h("p.muted", lead),
    ),
    actions !== undefined && h("div.actions", actions),
  );
}

export function card(title: string, aside: Child, ...content: Child[]): Child {
  return h("section.card", { "aria-label": title }, h("header", h("h2", title), aside), content);
}

export function notice(tone: Tone, text: string): Child {
  return h(`p.notice.${tone}`, { role: "alert" }, icon(TONE_ICONS[tone]), h("span", text));
}

export function empty(...content: Child[]): Child {
  return h("p.empty", content);
}

/** Draws a poll's value, or says why there is none or why it is old. */
export function loaded<T>(poll: Poll<T>, draw: (value: T) => Child): Child {
  const { value, error } = poll;
  const consequence = value === null ? "" : " This is the last state known.";
  return [
    error !== null && notice("bad", sentence(error) + consequence),
    value !== null && draw(value),
    value === null && error === null && h("p.empty.loading", "Loading…"),
  ];
}

interface Stat {
  label: string;
  value: Child;
  note?: string;
  tone?: Tone | false;
  href?: string | false;
}

export function stats(items: Stat[]): Child {
  const tile = ({ label, value, note, tone, href }: Stat) =>
    h(
      href ? "a.stat" : "div.stat",
      { href, class: tone ?? false },
      h("span.label", label),
      h("strong", value),
      note && h("span.note", note),
    );
  return h("div.stats", items.map(tile));
}

/** Only decoration: the figure itself must stand beside it. */
export function meter(fraction: number, tone: Tone = "good"): Child {
  const fill = h("span", { style: { width: percent(fraction) } });
  return h(`span.meter.${tone}`, { "aria-hidden": true }, fill);
}
