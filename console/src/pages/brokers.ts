import type { Broker, Cluster } from "../api/types";
import { type Child, h } from "../core/dom";
import { byteRate, bytes, count } from "../core/format";
import type { Samples } from "../core/samples";
import type { Page } from "../core/visit";
import { badge, brokerBadges } from "../widgets/badges";
import { card, empty, heading, loaded, meter } from "../widgets/layout";
import { operationCard } from "../widgets/operation";
import { table } from "../widgets/table";

const NEARLY_FULL = 0.9;

export const brokersPage: Page =
  ({ shared }) =>
  () => [
    heading({ title: "Brokers" }),
    loaded(shared.cluster, ({ brokers, controllers, operation }) => [
      h("section.card", brokerTable(brokers, shared.samples)),
      operation && operationCard(operation),
      card("Controllers", null, voterList(controllers)),
    ]),
  ];

function brokerTable(brokers: Broker[], samples: Samples): Child {
  if (brokers.length === 0) return empty("No broker has registered.");
  const rates = (broker: Broker) => samples.ratesOf(broker.id);
  return table("Brokers", brokers, [
    { title: "Broker", cell: (b) => [h("strong", `Broker ${b.id}`), h("p.muted", b.address)] },
    { title: "State", cell: brokerBadges },
    brokers.some((b) => b.rack !== null) && { title: "Rack", cell: (b) => b.rack ?? "none" },
    { title: "Replicas", kind: "number", cell: (b) => count(b.replicas) },
    { title: "Leads", kind: "number", cell: (b) => count(b.leaders) },
    {
      title: "Out of sync",
      kind: "number",
      cell: (b) => (b.out_of_sync > 0 ? badge("warn", count(b.out_of_sync)) : 0),
    },
    { title: "In", kind: "number", cell: (b) => byteRate(rates(b)?.bytes_in ?? null) },
    { title: "Out", kind: "number", cell: (b) => byteRate(rates(b)?.bytes_out ?? null) },
    { title: "Logs", kind: "number", cell: (b) => bytes(b.bytes) },
    { title: "Disk", cell: disk },
  ]);
}

function disk({ disk_free, disk_capacity }: Broker): Child {
  if (disk_free === null || !disk_capacity) return bytes(null);
  const used = 1 - disk_free / disk_capacity;
  return [
    meter(used, used > NEARLY_FULL ? "bad" : "good"),
    h("p.muted", `${bytes(disk_free)} free of ${bytes(disk_capacity)}`),
  ];
}

function voterList({ active, voters }: Cluster["controllers"]): Child {
  if (voters.length === 0) return empty("No controller answers.");
  const role = (id: number, isCaughtUp: boolean | null) => {
    if (id === active) return badge("good", "Active");
    if (isCaughtUp === null) return badge("plain", "Unknown");
    return isCaughtUp ? badge("info", "Standby") : badge("warn", "Behind");
  };
  return h(
    "ul.broker-list",
    voters.map(({ id, caught_up }) =>
      h("li", h("strong", `Controller ${id}`), role(id, caught_up)),
    ),
  );
}
