import { api } from "../api/client";
import type { Broker, Cluster } from "../api/types";
import { type Child, h } from "../core/dom";
import { byteRate, bytes, capitalised, compact, count, plural, sentence } from "../core/format";
import type { Samples } from "../core/samples";
import type { Page } from "../core/visit";
import { brokerBadges, HEALTH_TONES, TONE_ICONS } from "../widgets/badges";
import { Chart } from "../widgets/chart";
import { icon } from "../widgets/icons";
import { card, loaded, stats } from "../widgets/layout";
import { operationCard } from "../widgets/operation";
import { partitionTable } from "../widgets/partition-table";
import { EVENTS_PER_PAGE, timeline } from "../widgets/timeline";

const ROWS_SHOWN = 5;

export const overviewPage: Page = (visit) => {
  const { cluster, samples, redraw } = visit.shared;
  const trouble = visit.poll(() => api.partitions({ trouble: true, limit: ROWS_SHOWN }), 3000);
  const history = visit.poll(() => api.history({ limit: EVENTS_PER_PAGE }), 3000);
  const charts = makeCharts();

  return () =>
    loaded(cluster, (now) => [
      verdict(now),
      counts(now),
      now.operation?.state === "running" && operationCard(now.operation),
      h(
        "div.charts",
        charts.map((chart) => chart.draw(samples.all, redraw)),
      ),
      h(
        "div.columns",
        h(
          "div.stack",
          trouble.value !== null &&
            trouble.value.total > 0 &&
            card(
              "Partitions in trouble",
              h("a", { href: "#/trouble" }, `All ${count(trouble.value.total)}`),
              partitionTable(trouble.value.partitions, { brief: true }),
            ),
          card(
            "Brokers",
            h("a", { href: "#/brokers" }, "Details"),
            h(
              "ul.broker-list",
              now.brokers.map((broker) => brokerLine(broker, samples)),
            ),
          ),
        ),
        card(
          "Latest changes",
          h("a", { href: "#/history" }, "History"),
          loaded(history, ({ total, events }) =>
            timeline(events, { isCut: events.length < total, mostEntries: ROWS_SHOWN }),
          ),
        ),
      ),
    ]);
};

function makeCharts(): Chart[] {
  return [
    new Chart("Throughput", byteRate, [
      { name: "in", colour: "teal", value: (s) => s.rates?.bytes_in ?? null },
      { name: "out", colour: "blue", value: (s) => s.rates?.bytes_out ?? null },
    ]),
    new Chart("Records written", compact, [
      { name: "a second", colour: "teal", value: (s) => s.rates?.records_in ?? null },
    ]),
    new Chart("Follower lag", compact, [
      { name: "records", colour: "amber", value: (s) => s.followerLag },
    ]),
    new Chart("Consumer lag", compact, [
      { name: "records", colour: "violet", value: (s) => s.consumerLag },
    ]),
  ];
}

function verdict(cluster: Cluster): Child {
  const tone = HEALTH_TONES[cluster.health];
  const { active } = cluster.controllers;
  return h(
    `div.verdict.${tone}`,
    h("span.marker", icon(TONE_ICONS[tone])),
    h("div.words", h("h1", capitalised(cluster.health)), h("p", sentence(cluster.summary))),
    h(
      "div.identity.muted",
      h("p", "Cluster ", h("code", cluster.id)),
      h("p", active === null ? "No active controller" : `Controller ${active} is active`),
    ),
  );
}

function counts({ brokers, topics, partitions }: Cluster): Child {
  const up = brokers.filter((broker) => broker.state !== "fenced").length;
  const trouble = (label: string, n: number, tone: "warn" | "bad", note: string) => ({
    label,
    note,
    value: count(n),
    tone: n > 0 && tone,
    href: n > 0 && "#/trouble",
  });
  const moving = partitions.moving > 0 ? `, ${count(partitions.moving)} moving` : "";
  return stats([
    {
      label: "Brokers up",
      value: `${up} of ${brokers.length}`,
      note: up < brokers.length ? `${brokers.length - up} fenced` : "none fenced",
      tone: up < brokers.length && "warn",
      href: "#/brokers",
    },
    {
      label: "Partitions",
      value: count(partitions.total),
      note: `in ${plural(topics, "topic")}${moving}`,
      href: "#/topics",
    },
    trouble("Under-replicated", partitions.under_replicated, "warn", "a replica is out of sync"),
    { label: "At min ISR", value: count(partitions.at_min_isr), note: "no replica to spare" },
    trouble("Under min ISR", partitions.under_min_isr, "bad", "acks=all is refused"),
    trouble("Offline", partitions.offline, "bad", "without a leader"),
  ]);
}

function brokerLine(broker: Broker, samples: Samples): Child {
  const rate = samples.ratesOf(broker.id);
  const facts = [
    `leads ${count(broker.leaders)} of ${count(broker.replicas)}`,
    broker.bytes !== null && bytes(broker.bytes),
    rate && `${byteRate(rate.bytes_in)} in`,
  ];
  return h(
    "li",
    h("strong", `Broker ${broker.id}`),
    h("span.muted", facts.filter(Boolean).join(" · ")),
    brokerBadges(broker),
  );
}
