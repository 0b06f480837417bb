import { api } from "../api/client";
import type { Diagnosis, Finding, Severity } from "../api/types";
import { type Child, h } from "../core/dom";
import { capitalised, plural, sentence } from "../core/format";
import { links } from "../core/links";
import type { Page } from "../core/visit";
import { badge, SEVERITY_TONES } from "../widgets/badges";
import { card, empty, heading, loaded } from "../widgets/layout";
import { pageOf, pager, table } from "../widgets/table";

type Survival = Diagnosis["topics"][number];

const WORST_FIRST: Severity[] = ["critical", "warning", "info"];

export const doctorPage: Page = (visit) => {
  const diagnosis = visit.poll(api.doctor, 10_000);
  // The server gives these lists whole.
  const paged = <T>(all: T[], parameter: string, draw: (part: T[]) => Child) => {
    const { offset, limit } = pageOf(visit, { parameter });
    return [draw(all.slice(offset, offset + limit)), pager(visit, all.length, { parameter })];
  };
  return () => [
    heading({ title: "Doctor", lead: "What each topic survives, and what puts it at risk." }),
    loaded(diagnosis, ({ topics, findings }) => {
      const sorted = WORST_FIRST.flatMap((level) => findings.filter((f) => f.severity === level));
      return [
        card(
          "Findings",
          h("span.muted", plural(findings.length, "finding")),
          findings.length > 0
            ? paged(sorted, "findings", (part) => h("ul.findings", part.map(findingItem)))
            : empty("Nothing needs mending."),
        ),
        card(
          "Failures survived",
          null,
          topics.length > 0
            ? paged(topics, "topics", survivalTable)
            : empty("There are no topics yet."),
        ),
      ];
    }),
  ];
};

function findingItem({ severity, topic, problem, remedy }: Finding): Child {
  return h(
    "li",
    h(
      "div.title",
      badge(SEVERITY_TONES[severity], capitalised(severity)),
      topic === null ? h("strong", "Cluster") : h("a", { href: links.topic(topic) }, topic),
    ),
    h("p", sentence(problem)),
    remedy && h("code.remedy", remedy),
  );
}

function survivalTable(topics: Survival[]): Child {
  const column = (title: string, noun: string, read: (t: Survival) => number | undefined) => {
    const cell = (topic: Survival) => {
      const n = read(topic);
      if (n === undefined) return "–";
      return n > 0 ? badge("good", plural(n, noun)) : badge("warn", `no ${noun}`);
    };
    return { title, cell };
  };
  const hasRacks = topics.some((topic) => topic.racks !== null);
  return table("Failures survived", topics, [
    { title: "Topic", kind: "name", cell: (t) => h("a", { href: links.topic(t.name) }, t.name) },
    { title: "Replicas", kind: "number", cell: (t) => t.replication_factor },
    { title: "Min ISR", kind: "number", cell: (t) => t.min_isr },
    column("Without loss", "broker", (t) => t.brokers.without_loss),
    column("Without stopping writes", "broker", (t) => t.brokers.without_stopping_writes),
    hasRacks && column("Racks, without loss", "rack", (t) => t.racks?.without_loss),
    hasRacks &&
      column("Racks, without stopping writes", "rack", (t) => t.racks?.without_stopping_writes),
  ]);
}
