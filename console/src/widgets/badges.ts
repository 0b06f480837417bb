import type { Broker, Cluster, PartitionState, Severity } from "../api/types";
import { type Child, h } from "../core/dom";
import { capitalised } from "../core/format";
import type { IconName } from "./icons";

export type Tone = "good" | "warn" | "bad" | "info" | "plain";

export const TONE_ICONS: Record<Tone, IconName> = {
  good: "check",
  warn: "alert",
  bad: "cross",
  info: "dot",
  plain: "dot",
};

export const SEVERITY_TONES: Record<Severity, Tone> = {
  info: "info",
  warning: "warn",
  critical: "bad",
};

export const HEALTH_TONES: Record<Cluster["health"], Tone> = {
  healthy: "good",
  degraded: "warn",
  critical: "bad",
};

const PARTITION_STATES: Record<PartitionState, [Tone, string]> = {
  healthy: ["good", "Healthy"],
  under_replicated: ["warn", "Under-replicated"],
  under_min_isr: ["bad", "Under min ISR"],
  offline: ["bad", "Offline"],
};

export function badge(tone: Tone, text: Child, explanation?: string): Child {
  return h(`span.badge.${tone}`, { title: explanation }, text);
}

export function healthBadge(health: Cluster["health"]): Child {
  return badge(HEALTH_TONES[health], capitalised(health));
}

export function partitionBadge(state: PartitionState): Child {
  return badge(...PARTITION_STATES[state]);
}

export function brokerBadges(broker: Broker): Child {
  const troubles = [
    broker.state === "fenced" && badge("bad", "Fenced", "The controller counts it as down"),
    broker.state === "stopping" && badge("warn", "Stopping"),
    broker.state !== "fenced" && !broker.answering && badge("warn", "Not answering"),
    broker.health === "stalled" && badge("bad", "Stalled"),
    broker.health === "on_probation" && badge("warn", "On probation", "It is given no leadership"),
  ];
  return h(
    "span.badges",
    troubles.some(Boolean) ? troubles : badge("good", "Active"),
    broker.drained && badge("info", "Drained"),
    broker.retiring && badge("info", "Retiring"),
  );
}

/** A chip for each broker, showing which one leads and which are in sync. */
export function replicaChips(replicas: number[], isr: number[], leader: number | null): Child {
  const chip = (id: number) => {
    const [kind, role] =
      id === leader
        ? ["leads", "leader"]
        : isr.includes(id)
          ? ["in-sync", "in sync"]
          : ["out", "out of sync"];
    const label = `broker ${id}, ${role}`;
    return h(`span.chip.${kind}`, { role: "img", title: label, "aria-label": label }, id);
  };
  return h("span.chips", replicas.map(chip));
}
