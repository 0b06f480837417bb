import type { Partition, Replica } from "../api/types";
import { type Child, h } from "../core/dom";
import { capitalised, count, duration } from "../core/format";
import { badge } from "../widgets/badges";
import { icon } from "../widgets/icons";
import type { Lane } from "./scene";

export function roleBadge({ leader, in_sync, eligible }: Replica): Child {
  if (leader) return h("span.badge.leader", icon("crown"), "Leader");
  if (in_sync) return badge("good", "In ISR");
  const why = "It is an eligible leader replica: out of the ISR, but with every committed record";
  return eligible ? badge("info", "Out, eligible", why) : badge("warn", "Out of ISR");
}

export function troubleBadges({ broker_state, answering, condition, moving }: Replica): Child {
  return [
    broker_state === "fenced" && badge("bad", "Fenced", "The controller counts its broker as down"),
    broker_state === "stopping" && badge("warn", "Stopping"),
    broker_state === "active" && !answering && badge("warn", "Silent"),
    condition !== null && condition !== "sound" && badge("bad", capitalised(condition)),
    moving && badge("info", moving === "adding" ? "Moving in" : "Moving out"),
  ];
}

export function logEnd({ replica, log }: Lane, leaderEnd: number | null): Child {
  const behind = log && leaderEnd !== null ? leaderEnd - log.end : 0;
  const delay = replica.lag_ms ? `Behind for ${duration(replica.lag_ms)}` : null;
  return h(
    "div.log-end",
    h("span.unseen", "Log end "),
    h("strong", { class: (log?.end ?? 0) >= 1e7 && "long" }, count(log?.end ?? null)),
    behind > 0 && h("span.behind", { title: delay }, `${count(behind)} behind`),
    behind <= 0 && !replica.answering && h("span.muted", log ? "last seen" : "unknown"),
  );
}

export function facts({ replicas, min_isr, leader_epoch }: Partition): Child {
  const isr = replicas.filter((replica) => replica.in_sync).map((replica) => replica.broker);
  return h(
    "p.facts",
    h("span.isr", "ISR ", h("strong", `{${isr.sort((a, b) => a - b).join(", ")}}`)),
    h("span", "min ", h("strong", min_isr)),
    h("span", "epoch ", h("strong", leader_epoch)),
  );
}

export function legend(recordsPerBlock: number, { isSlowed = false }): Child {
  const entry = (kind: string, text: string) => {
    const swatch = h("rect", { x: 1, y: 1, width: 10, height: 12, rx: 3 });
    return h("li", h(`svg.block.${kind}`, { "aria-hidden": true }, swatch), text);
  };
  return h(
    "ul.legend",
    entry("committed", "Committed"),
    entry("uncommitted", "Not yet committed"),
    entry("missing", "Not yet copied"),
    entry("diverged", "Differs from the leader"),
    h(
      "li",
      `A block is ${recordsPerBlock > 1 ? `${count(recordsPerBlock)} records` : "a record"}`,
      isSlowed && ", copied in slow motion",
    ),
  );
}
