import type { HistoryEvent } from "../api/types";
import { type Child, h } from "../core/dom";
import { capitalised, clock, count, day, sentence, timestamp } from "../core/format";
import { links } from "../core/links";
import { replicaChips, SEVERITY_TONES, TONE_ICONS, type Tone } from "./badges";
import { type IconName, icon } from "./icons";
import { empty } from "./layout";

/** How many events to ask for, since most of them fold into a few entries. */
export const EVENTS_PER_PAGE = 200;
const BURST_MS = 2000;
const PARTITIONS_NAMED = 3;

interface Entry {
  events: [HistoryEvent, ...HistoryEvent[]];
  /** Whether its burst runs to the end of the list, and so perhaps beyond. */
  isAtEnd: boolean;
}

export function eventLook(event: HistoryEvent): { tone: Tone; icon: IconName } {
  const hasGrown = event.severity === "info" && event.isr.length > event.old_isr.length;
  const tone = hasGrown ? "good" : SEVERITY_TONES[event.severity];
  const isElection = event.leader !== null && event.leader !== event.old_leader;
  return { tone, icon: isElection ? "crown" : TONE_ICONS[tone] };
}

/** ISR changes and elections, newest first. `isCut` says that older ones were left out. */
export function timeline(
  events: HistoryEvent[],
  { namePartitions = true, isCut = false, mostEntries = EVENTS_PER_PAGE } = {},
): Child {
  if (events.length === 0) return empty("No ISR has changed, and no leader has been elected.");
  const entries = fold(events).slice(0, mostEntries);
  const item = ({ events: alike, isAtEnd }: Entry, index: number) => {
    const [event] = alike;
    const isNewDay = day(event.time) !== day(entries[index - 1]?.events[0].time ?? Date.now());
    const look = eventLook(event);
    const involved = [...new Set([...event.old_isr, ...event.isr])].sort((a, b) => a - b);
    const others = alike.slice(PARTITIONS_NAMED);
    const more = `and ${count(others.length)}${isCut && isAtEnd ? " or" : ""} more`;
    return h(
      `li.${look.tone}`,
      { key: `${alike.at(-1)?.serial} ${event.topic} ${event.partition}` },
      h(
        "time",
        { title: timestamp(event.time) },
        isNewDay && h("b", day(event.time)),
        clock(event.time),
      ),
      h("span.marker", icon(look.icon)),
      h(
        "div.entry",
        h(
          "p",
          h("strong", capitalised(event.what)),
          namePartitions && [" in ", names(alike.slice(0, PARTITIONS_NAMED))],
        ),
        others.length > 0 && h("details", h("summary", more), names(others)),
        h("p.muted", sentence(event.why)),
      ),
      alike.length === 1 && replicaChips(involved, event.isr, event.leader),
    );
  };
  return h("ol.timeline", entries.map(item));
}

function names(events: HistoryEvent[]): Child {
  return events.map(({ topic, partition }, index) => [
    index > 0 && ", ",
    h("a", { href: links.partition(topic, partition) }, `${topic}-${partition}`),
  ]);
}

/** One failure changes many partitions at once. Changes that read alike become one entry. */
function fold(events: HistoryEvent[]): Entry[] {
  const entries: Entry[] = [];
  const burst = new Map<string, Entry>();
  const changed = new Set<string>();
  let burstTime = Number.POSITIVE_INFINITY;
  for (const event of events) {
    const partition = `${event.topic} ${event.partition}`;
    // Folding across a partition's second change could put its changes out of order.
    if (burstTime - event.time > BURST_MS || changed.has(partition)) {
      burst.clear();
      changed.clear();
      burstTime = event.time;
    }
    changed.add(partition);
    const wording = [event.severity, event.what, event.why].join("\n");
    const entry = burst.get(wording);
    if (entry) entry.events.push(event);
    else {
      const first: Entry = { events: [event], isAtEnd: false };
      burst.set(wording, first);
      entries.push(first);
    }
  }
  for (const entry of burst.values()) entry.isAtEnd = true;
  return entries;
}
