import { type Child, h } from "../core/dom";
import { clock } from "../core/format";
import { links } from "../core/links";
import type { Page } from "../core/visit";
import { partitionBadge } from "../widgets/badges";
import { icon } from "../widgets/icons";
import { button } from "../widgets/inputs";
import { card, empty, heading, loaded } from "../widgets/layout";
import { faultControls, Producer, topicControls } from "./controls";
import { heal } from "./experiments";
import { Guide } from "./guide";
import { Lab, type StoryEntry, TOPIC } from "./lab";

export const labPage: Page = (visit) => {
  let draw: (() => Child) | undefined;
  return () =>
    loaded(visit.shared.cluster, ({ lab }) => {
      if (!lab) {
        const lead = [
          "The lab kills brokers, so it exists only under ",
          h("code", "paceline dev"),
          ".",
        ];
        return heading({ title: "No lab here", lead });
      }
      draw ??= workbench(visit);
      return draw();
    });
};

const workbench: Page = (visit) => {
  const lab = new Lab(visit, faultControls);
  const producer = new Producer(lab, visit);
  const { redraw } = visit.shared;
  const guide = new Guide(lab, redraw);
  let isHealing = false;
  const healAll = async () => {
    isHealing = true;
    redraw();
    await lab.attempt(heal(lab));
    isHealing = false;
    redraw();
  };
  return () => [
    heading({
      title: "Replication lab",
      lead: "Real brokers and real records. Break something, and watch what replication does about it.",
      actions: [
        h("a.button", { href: links.records(TOPIC, 0) }, "Browse records"),
        button(isHealing ? "Healing…" : "Heal everything", !isHealing && healAll),
      ],
    }),
    loaded(lab.partition, (partition) =>
      h(
        "div.lab",
        h(
          "div.stack",
          producer.draw(),
          h(
            "section.card",
            { "aria-label": "Replicas" },
            h(
              "header",
              h("div.title", h("h2", `Partition ${TOPIC}-0`), partitionBadge(partition.state)),
              topicControls(lab, partition),
            ),
            lab.picture.element,
          ),
        ),
        h("div.stack.side", guide.draw(partition), card("What happened", null, story(lab.story))),
      ),
    ),
  ];
};

function story(entries: StoryEntry[]): Child {
  const item = ({ id, time, tone, title, text, icon: name }: StoryEntry) =>
    h(
      `li.${tone}`,
      { key: id },
      h("span.marker", icon(name)),
      h("div", h("time", clock(time)), h("strong", title), h("p.muted", text)),
    );
  return h(
    "div.story",
    { role: "log", tabindex: 0, "aria-label": "What happened, newest first" },
    entries.length > 0
      ? h("ol", entries.map(item))
      : empty("Send some records, or pick an experiment."),
  );
}
