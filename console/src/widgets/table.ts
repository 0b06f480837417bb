import { type Child, h } from "../core/dom";
import { count } from "../core/format";
import type { Visit } from "../core/visit";

export interface Paging {
  /** The parameter of the address that holds the position. */
  parameter?: string;
  limit?: number;
}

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
export function pageOf(visit: Visit, { parameter = "offset", limit = 50 }: Paging = {}) {
  return { offset: visit.number(parameter) ?? 0, limit };
}

export function pageLink(text: string, href: string | false): Child {
  return h("a.button", { href, role: "link", "aria-disabled": !href }, text);
}

export function pager(visit: Visit, total: number, paging: Paging = {}): Child {
  const { offset, limit } = pageOf(visit, paging);
  if (offset === 0 && total <= limit) return null;
  const last = Math.max(0, Math.ceil(total / limit) - 1) * limit;
  const at = (target: number) =>
    visit.link({ [paging.parameter ?? "offset"]: target > 0 ? target : null });
  const range = `${count(offset + 1)}–${count(Math.min(total, offset + limit))}`;
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.muted", `${offset < total ? range : "Past the end"} of ${count(total)}`),
    pageLink("First", offset > 0 && at(0)),
    pageLink("Previous", offset > 0 && at(Math.min(last, offset - limit))),
    pageLink("Next", offset < last && at(offset + limit)),
    pageLink("Last", offset !== last && at(last)),
  );
}
