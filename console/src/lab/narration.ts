// The lab's words for what was done and what came of it.

import type { Acks, Fault, HistoryEvent, LabSettings, ProduceReply } from "../api/types";
import { capitalised, count, duration, plural, sentence } from "../core/format";
import { divergence, type Lane } from "../picture/scene";
import type { Tone } from "../widgets/badges";
import type { IconName } from "../widgets/icons";
import { eventLook } from "../widgets/timeline";

export interface Note {
  tone: Tone;
  icon: IconName;
  title: string;
  text: string;
}

export const ACKS_MEANINGS: Record<Acks, string> = {
  "0": "With acks=0 the producer waits for nothing, and never learns what became of its records.",
  "1": "With acks=1 the leader replies once the records are in its own log, before they are copied.",
  all: "With acks=all the leader replies once every replica in the ISR has the records.",
};

const FAULTS: Record<Fault, [verb: string, text: string]> = {
  kill: ["killed", "Its connections close, so the controller knows at once."],
  stop: ["stopped", "It hands over what it leads and leaves the ISR before it exits."],
  freeze: ["froze", "Its connections stay open, so only its silence can give it away."],
  slow: ["slowed", "It still works, but late. While it is in the ISR, acks=all goes at its pace."],
  resume: ["resumed", "It carries on, and copies whatever it missed."],
  restart: ["restarted", "It checks its log against the leader's, and copies whatever it missed."],
};

export function faultNote(broker: number, fault: Fault): Note {
  const [verb, text] = FAULTS[fault];
  return { tone: "plain", icon: "bolt", title: `You ${verb} broker ${broker}`, text };
}

export function settingsNotes({ min_isr, unclean_election }: LabSettings): Note[] {
  const notes: [string, string][] = [];
  if (min_isr !== undefined) {
    notes.push([
      `You set min ISR to ${min_isr}`,
      min_isr === 1
        ? "The leader may now commit alone, so an acknowledged record may have a single copy."
        : `Nothing is committed, and acks=all is refused, with fewer than ${min_isr} replicas in sync.`,
    ]);
  }
  if (unclean_election !== undefined) {
    notes.push([
      `You turned unclean election ${unclean_election ? "on" : "off"}`,
      unclean_election
        ? "If no safe replica is up, any other may lead. Whatever it lacks is lost."
        : "Only a replica with every committed record may lead, however long that takes.",
    ]);
  }
  return notes.map(([title, text]) => ({ tone: "plain", icon: "sliders", title, text }));
}

export function replyNote(acks: Acks, reply: ProduceReply): Note {
  const note = (tone: Tone, title: string, text: string): Note => ({
    tone,
    icon: "send",
    title: `acks=${acks}: ${title}`,
    text,
  });
  const records = plural(reply.count, "record");
  const cause = reply.error ? ` with ${reply.error}` : "";
  const detail = reply.message ? `${sentence(reply.message)} ` : "";
  switch (reply.outcome) {
    case "sent":
      return note(
        "info",
        `${records} sent, no reply`,
        "The producer cannot tell whether they arrived.",
      );
    case "refused":
      return note(
        "bad",
        `refused${cause}`,
        `${detail}Nothing was written, so it is safe to retry.`,
      );
    case "unknown":
      return note(
        "warn",
        reply.error ? `failed${cause}` : "no reply in time",
        `${detail}The records may have been written all the same, so a retry could duplicate them.`,
      );
    case "acknowledged": {
      const first = reply.offset ?? 0;
      const offsets =
        reply.count === 1
          ? `Offset ${count(first)} is`
          : `Offsets ${count(first)}–${count(first + reply.count - 1)} are`;
      return note(
        "good",
        `${records} acknowledged in ${duration(reply.millis)}`,
        acks === "all"
          ? `${offsets} on every replica in the ISR, and committed.`
          : `${offsets} on broker ${reply.leader}. That promises nothing about any other copy.`,
      );
    }
  }
}

export function eventNote(event: HistoryEvent): Note {
  const text = `${sentence(event.why)} ${consequenceOf(event)}`.trim();
  return { ...eventLook(event), title: capitalised(event.what), text };
}

function consequenceOf({ cause, leader, old_leader, isr, old_isr, min_isr }: HistoryEvent): string {
  if (cause === "created") return "";
  if (leader === null) return "Until a replica can be elected, the partition is offline.";
  if (cause === "unclean_election")
    return "Its log is now the truth, and whatever it lacks is lost.";
  if (cause === "best_log_election")
    return "No replica was known to be whole, so the best log won.";
  if (leader !== old_leader) return "It has every committed record, so none of those is lost.";
  if (isr.length < min_isr) return "The ISR is smaller than min ISR, so nothing more is committed.";
  if (isr.length < old_isr.length) return "The high watermark no longer waits for it.";
  if (isr.length > old_isr.length) return "The high watermark waits for it again.";
  return "";
}

/** The history does not record truncations, so they are found by comparing two looks. */
export function truncationNote(before: Lane | undefined, { replica, log }: Lane): Note | null {
  if (!before?.log || !log || !replica.answering || replica.leader) return null;
  const kept = divergence(before.log, log) ?? log.end;
  if (kept >= before.log.end) return null;
  return {
    tone: "bad",
    icon: "cross",
    title: `Broker ${replica.broker} discarded ${plural(before.log.end - kept, "record")}`,
    text: `From offset ${count(kept)} its log differed from the leader's, and the leader's log wins.`,
  };
}
