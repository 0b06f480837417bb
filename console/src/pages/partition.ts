import { api } from "../api/client";
import type { Partition } from "../api/types";
import { type Child, h } from "../core/dom";
import { count, plural } from "../core/format";
import { links } from "../core/links";
import type { Page } from "../core/visit";
import { Picture } from "../picture/picture";
import { partitionBadge } from "../widgets/badges";
import { card, heading, loaded } from "../widgets/layout";
import { timeline } from "../widgets/timeline";

const EVENTS_SHOWN = 10;

export const partitionPage: Page = (visit) => {
  const topic = visit.text("topic");
  const index = visit.number("partition") ?? 0;
  const picture = new Picture(visit.signal);
  const partition = visit.poll(
    () => api.partition({ topic, partition: visit.text("partition") }),
    500,
    (fresh) => picture.show(fresh),
  );
  return () => [
    heading({
      title: `${topic}-${visit.text("partition")}`,
      trail: [
        ["Topics", "#/topics"],
        [topic, links.topic(topic)],
      ],
      badges: partition.value && partitionBadge(partition.value.state),
      actions: h("a.button", { href: links.records(topic, index) }, "Browse records"),
    }),
    loaded(partition, (current) => [
      h("section.card", { "aria-label": "Replicas" }, picture.element),
      stableOffset(current),
      card(
        "Latest changes",
        h("a", { href: links.history(topic, index) }, "Partition history"),
        timeline(current.events.slice(0, EVENTS_SHOWN), { namePartitions: false }),
      ),
    ]),
  ];
};

function stableOffset({ stable_offset, high_watermark, open_transactions }: Partition): Child {
  if (stable_offset === high_watermark) return null;
  return card(
    "Last stable offset",
    h("a", { href: "#/transactions" }, plural(open_transactions ?? 0, "open transaction")),
    h("p", `Consumers with read_committed wait at offset ${count(stable_offset)}.`),
  );
}
