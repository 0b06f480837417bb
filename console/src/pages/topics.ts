import { api } from "../api/client";
import type { Topic } from "../api/types";
import { type Child, h } from "../core/dom";
import { bytes, count } from "../core/format";
import { links } from "../core/links";
import type { Page } from "../core/visit";
import { badge } from "../widgets/badges";
import { searchBox } from "../widgets/inputs";
import { empty, heading, loaded } from "../widgets/layout";
import { pageOf, pager, table } from "../widgets/table";

export const topicsPage: Page = (visit) => {
  const list = visit.poll(
    () => api.topics({ search: visit.text("search"), ...pageOf(visit) }),
    3000,
  );
  return () => [
    heading({ title: "Topics", actions: searchBox(visit, "Search topics") }),
    loaded(list, ({ total, topics }) =>
      h(
        "section.card",
        total > 0
          ? topicTable(topics)
          : empty(visit.text("search") ? "No topic matches." : "There are no topics yet."),
        pager(visit, total),
      ),
    ),
  ];
};

function topicTable(topics: Topic[]): Child {
  return table("Topics", topics, [
    { title: "Topic", kind: "name", cell: (t) => h("a", { href: links.topic(t.name) }, t.name) },
    { title: "State", cell: topicBadges },
    { title: "Partitions", kind: "number", cell: (t) => count(t.partitions) },
    { title: "Replicas", kind: "number", cell: (t) => t.replication_factor },
    { title: "Min ISR", kind: "number", cell: (t) => t.min_isr },
    { title: "Records", kind: "number", cell: (t) => count(t.records) },
    { title: "Size", kind: "number", cell: (t) => bytes(t.bytes) },
  ]);
}

export function topicBadges(topic: Topic): Child {
  const troubles = [
    topic.offline > 0 && badge("bad", `${count(topic.offline)} offline`),
    topic.under_min_isr > 0 && badge("bad", `${count(topic.under_min_isr)} under min ISR`),
    topic.under_replicated > 0 &&
      badge("warn", `${count(topic.under_replicated)} under-replicated`),
  ];
  return h(
    "span.badges",
    troubles.some(Boolean) ? troubles : badge("good", "Healthy"),
    topic.unclean_election && badge("warn", "Unclean election on"),
    topic.internal && badge("plain", "Internal"),
  );
}
