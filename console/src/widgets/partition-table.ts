import type { PartitionSummary } from "../api/types";
import { type Child, h } from "../core/dom";
import { bytes, count } from "../core/format";
import { links } from "../core/links";
import { partitionBadge, replicaChips } from "./badges";
import { table } from "./table";

export function partitionTable(partitions: PartitionSummary[], { brief = false } = {}): Child {
  return table("Partitions", partitions, [
    {
      title: "Partition",
      kind: "name",
      cell: (p) =>
        h("a", { href: links.partition(p.topic, p.partition) }, `${p.topic}-${p.partition}`),
    },
    { title: "State", cell: (p) => partitionBadge(p.state) },
    { title: "Replicas", cell: (p) => replicaChips(p.replicas, p.isr, p.leader) },
    !brief && { title: "Leader", kind: "number", cell: (p) => p.leader ?? "none" },
    !brief && { title: "Start", kind: "number", cell: (p) => count(p.start) },
    !brief && { title: "High watermark", kind: "number", cell: (p) => count(p.high_watermark) },
    !brief && { title: "Size", kind: "number", cell: (p) => bytes(p.bytes) },
    !brief && {
      title: "Contents",
      kind: "number",
      cell: (p) => h("a", { href: links.records(p.topic, p.partition) }, "Records"),
    },
  ]);
}
