import { type Child, h } from "../core/dom";
import { count } from "../core/format";
import type { Visit } from "../core/visit";

export const PAGE_SIZE = 50;

export interface Column<Row> {
  title: string;
  cell: (row: Row) => Child;
  kind?: "number" | "name" | "prose";
}

export function table<Row>(label: string, rows: Row[], columns: (Column<Row> | false)[]): Child {
  const shown = columns.filter((column) => column !== false);
  const titles = shown.map((c) => h("th", { scope: "col", class: c.kind ?? false }, c.title));
  const line = (row: Row) =>
    h(
      "tr",
      shown.map((c) => h("td", { class: c.kind ?? false }, c.cell(row))),
    );
  // It takes the focus so that the keyboard can scroll it in a narrow window.
  return h(
    "div.scroller",
    { tabindex: 0, role: "group", "aria-label": label },
    h("table", h("thead", h("tr", titles)), h("tbody", rows.map(line))),
  );
}

/** The part of a list that the address asks for. */
export function pageOf(visit: Visit, parameter = "offset"): { offset: number; limit: number } {
  return { offset: visit.number(parameter) ?? 0, limit: PAGE_SIZE };
}

export function pageLink(text: string, href: string | false): Child {
  return h("a.button", { href, role: "link", "aria-disabled": !href }, text);
}

export function pager(visit: Visit, total: number, parameter = "offset"): Child {
  const { offset } = pageOf(visit, parameter);
  if (offset === 0 && total <= PAGE_SIZE) return null;
  const last = Math.max(0, Math.ceil(total / PAGE_SIZE) - 1) * PAGE_SIZE;
  const at = (target: number) => visit.link({ [parameter]: target > 0 ? target : null });
  const range = `${count(offset + 1)}–${count(Math.min(total, offset + PAGE_SIZE))}`;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.muted", `${offset < total ? range : "Past the end"} of ${count(total)}`),
    pageLink("First", offset > 0 && at(0)),
    pageLink("Previous", offset > 0 && at(Math.min(last, offset - PAGE_SIZE))),
    pageLink("Next", offset < last && at(offset + PAGE_SIZE)),
    pageLink("Last", offset !== last && at(last)),
  );
}
