import { api } from "../api/client";
import type { Group, GroupOffset } from "../api/types";
import { type Child, h } from "../core/dom";
import { count } from "../core/format";
import { links } from "../core/links";
import type { Page } from "../core/visit";
import { badge } from "../widgets/badges";
import { searchBox } from "../widgets/inputs";
import { empty, heading, loaded, meter, stats } from "../widgets/layout";
import { type Column, pageOf, pager, table } from "../widgets/table";

export const groupsPage: Page = (visit) => {
  const list = visit.poll(
    () => api.groups({ search: visit.text("search"), ...pageOf(visit) }),
    3000,
  );
  return () => [
    heading({ title: "Consumer groups", actions: searchBox(visit, "Search groups") }),
    loaded(list, ({ total, groups }) =>
      h(
        "section.card",
        total > 0
          ? groupTable(groups)
          : empty(visit.text("search") ? "No group matches." : "There are no groups yet."),
        pager(visit, total),
      ),
    ),
  ];
};

export const groupPage: Page = (visit) => {
  const id = visit.text("id");
  const detail = visit.poll(() => api.group({ id, ...pageOf(visit) }), 2000);
  return () => [
    heading({
      title: id,
      trail: [["Groups", "#/groups"]],
      badges: detail.value && stateBadge(detail.value),
    }),
    loaded(detail, (group) => [
      stats([
        { label: "Lag in records", value: count(group.lag) },
        { label: "Partitions", value: count(group.total) },
        { label: "Protocol", value: group.protocol || "none" },
        { label: "Coordinator", value: coordinatorOf(group) },
      ]),
      h(
        "section.card",
        group.total > 0 ? offsetTable(group.offsets) : empty("It has committed no offsets."),
        pager(visit, group.total),
      ),
    ]),
  ];
};

function groupTable(groups: Group[]): Child {
  return table("Groups", groups, [
    { title: "Group", kind: "name", cell: (g) => h("a", { href: links.group(g.id) }, g.id) },
    { title: "State", cell: stateBadge },
    { title: "Protocol", cell: (g) => g.protocol || "none" },
    { title: "Coordinator", cell: coordinatorOf },
    lagColumn(groups),
  ]);
}

function offsetTable(offsets: GroupOffset[]): Child {
  const unread = ({ topic, partition, committed, lag }: GroupOffset) =>
    lag
      ? h("a", { href: links.records(topic, partition, committed) }, count(committed))
      : count(committed);
  return table("Offsets", offsets, [
    {
      title: "Partition",
      kind: "name",
      cell: (o) =>
        h("a", { href: links.partition(o.topic, o.partition) }, `${o.topic}-${o.partition}`),
    },
    { title: "Committed", kind: "number", cell: unread },
    { title: "High watermark", kind: "number", cell: (o) => count(o.high_watermark) },
    lagColumn(offsets),
  ]);
}

function lagColumn<Row extends { lag: number | null }>(rows: Row[]): Column<Row> {
  const worst = Math.max(1, ...rows.map((row) => row.lag ?? 0));
  const cell = ({ lag }: Row) => h("span.gauge", count(lag), meter((lag ?? 0) / worst, "info"));
  return { title: "Lag", kind: "number", cell };
}

function stateBadge({ state }: Group): Child {
  if (state === "Stable") return badge("good", state);
  const isIdle = state === null || state === "Empty" || state === "Dead";
  return badge(isIdle ? "plain" : "warn", state ?? "Unknown");
}

function coordinatorOf({ coordinator }: Group): string {
  return coordinator === null ? "none" : `Broker ${coordinator}`;
}
