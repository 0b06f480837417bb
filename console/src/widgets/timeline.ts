import type { HistoryEvent } from "../api/types";
import { type Child, h } from "../core/dom";
import { capitalised, clock, day, sentence, timestamp } from "../core/format";
import { links } from "../core/links";
import { replicaChips, SEVERITY_TONES, TONE_ICONS, type Tone } from "./badges";
import { type IconName, icon } from "./icons";
import { empty } from "./layout";

export function eventLook(event: HistoryEvent): { tone: Tone; icon: IconName } {
  const hasGrown = event.severity === "info" && event.isr.length > event.old_isr.length;
  const tone = hasGrown ? "good" : SEVERITY_TONES[event.severity];
  const isElection = event.leader !== null && event.leader !== event.old_leader;
  return { tone, icon: isElection && event.cause !== "created" ? "crown" : TONE_ICONS[tone] };
}

/** ISR changes and elections, in the order given. */
export function timeline(events: HistoryEvent[], { namePartitions = true } = {}): Child {
  if (events.length === 0) return empty("No ISR has changed, and no leader has been elected.");
  const today = day(Date.now());
  const entry = (event: HistoryEvent, index: number) => {
    const { topic, partition, time } = event;
    const previous = events[index - 1];
    const isNewDay = day(time) !== (previous ? day(previous.time) : today);
    const look = eventLook(event);
    const involved = [...new Set([...event.old_isr, ...event.isr])].sort((a, b) => a - b);
    const name = h("a", { href: links.partition(topic, partition) }, `${topic}-${partition}`);
    return h(
      `li.${look.tone}`,
      { key: `${event.serial} ${topic} ${partition}` },
      h("time", { title: timestamp(time) }, isNewDay && h("b", day(time)), clock(time)),
      h("span.marker", icon(look.icon)),
      h(
        "div.entry",
        h("p", h("strong", capitalised(event.what)), namePartitions && [" in ", name]),
        h("p.muted", sentence(event.why)),
      ),
      replicaChips(involved, event.isr, event.leader),
    );
  };
  return h("ol.timeline", events.map(entry));
}
