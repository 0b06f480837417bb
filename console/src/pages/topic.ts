import { api } from "../api/client";
import { h } from "../core/dom";
import { bytes, count } from "../core/format";
import { links } from "../core/links";
import type { Page } from "../core/visit";
import { empty, heading, loaded, notice, stats } from "../widgets/layout";
import { partitionTable } from "../widgets/partition-table";
import { pageOf, pager } from "../widgets/table";
import { topicBadges } from "./topics";

export const topicPage: Page = (visit) => {
  const name = visit.text("topic");
  if (!name) return () => notice("bad", "The address names no topic.");
  const matches = visit.poll(() => api.topics({ search: name, limit: 1000 }), 3000);
  const list = visit.poll(() => api.partitions({ topic: name, ...pageOf(visit) }), 2000);
  return () => {
    const topic = matches.value?.topics.find((match) => match.name === name);
    return [
      heading({
        title: name,
        trail: [["Topics", "#/topics"]],
        badges: topic && topicBadges(topic),
        actions: [
          h("a.button", { href: links.records(name, 0) }, "Browse records"),
          h("a.button", { href: links.history(name) }, "Topic history"),
        ],
      }),
      topic &&
        stats([
          { label: "Partitions", value: count(topic.partitions) },
          { label: "Replication factor", value: topic.replication_factor },
          { label: "Min ISR", value: topic.min_isr },
          { label: "Records", value: count(topic.records) },
          { label: "Size", value: bytes(topic.bytes) },
        ]),
      loaded(list, ({ total, partitions }) =>
        h("section.card", partitionTable(partitions), pager(visit, total)),
      ),
    ];
  };
};

export const troublePage: Page = (visit) => {
  const list = visit.poll(() => api.partitions({ trouble: true, ...pageOf(visit) }), 2000);
  return () => [
    heading({ title: "Partitions in trouble", trail: [["Topics", "#/topics"]] }),
    loaded(list, ({ total, partitions }) =>
      h(
        "section.card",
        total > 0 ? partitionTable(partitions) : empty("Every partition is healthy."),
        pager(visit, total),
      ),
    ),
  ];
};
