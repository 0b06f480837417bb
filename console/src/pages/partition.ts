import { api } from "../api/client";
import { h } from "../core/dom";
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
    loaded(partition, ({ events }) => [
      h("section.card", { "aria-label": "Replicas" }, picture.element),
      card(
        "Latest changes",
        h("a", { href: links.history(topic, index) }, "Partition history"),
        timeline(events.slice(0, EVENTS_SHOWN), { namePartitions: false }),
      ),
    ]),
  ];
};
