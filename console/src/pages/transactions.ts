import { api } from "../api/client";
import type { Transaction, TransactionPart } from "../api/types";
import { type Child, h } from "../core/dom";
import { count, duration } from "../core/format";
import { links } from "../core/links";
import type { Page } from "../core/visit";
import { badge, type Tone } from "../widgets/badges";
import { empty, heading, loaded } from "../widgets/layout";
import { pageOf, pager, table } from "../widgets/table";

const PARTITIONS_SHOWN = 5;

const STATES: Record<Transaction["state"], [Tone, string, string]> = {
  Ongoing: ["info", "Ongoing", "Its producer has yet to end it"],
  PrepareCommit: ["info", "Committing", "It is decided, and some partitions lack their markers"],
  PrepareAbort: ["warn", "Aborting", "It is decided, and some partitions lack their markers"],
  Hung: ["bad", "Hung", "No coordinator will end it. The doctor gives the command that does"],
  Unknown: ["plain", "Unknown", "It has just begun or ended, or its coordinator does not answer"],
};

export const transactionsPage: Page = (visit) => {
  const list = visit.poll(() => api.transactions(pageOf(visit)), 2000);
  return () => [
    heading({
      title: "Open transactions",
      lead: "A read_committed consumer waits at the first offset of its partition's oldest one.",
    }),
    loaded(list, ({ total, transactions }) =>
      h(
        "section.card",
        total > 0 ? transactionTable(transactions) : empty("No transaction is open."),
        pager(visit, total),
      ),
    ),
  ];
};

function transactionTable(transactions: Transaction[]): Child {
  return table("Transactions", transactions, [
    { title: "Transactional id", kind: "name", cell: (t) => t.id ?? h("em.muted", "unknown") },
    { title: "Producer", kind: "number", cell: (t) => String(t.producer) },
    { title: "State", cell: (t) => badge(...STATES[t.state]) },
    { title: "Open for", kind: "number", cell: (t) => duration(t.age_ms) },
    {
      title: "Timeout",
      kind: "number",
      cell: (t) => (t.timeout_ms === null ? count(null) : duration(t.timeout_ms)),
    },
    { title: "Partitions", kind: "name", cell: partitions },
  ]);
}

function partitions({ partitions, partition_count }: Transaction): Child {
  const line = ({ topic, partition, first_offset }: TransactionPart) =>
    h(
      "div",
      h("a", { href: links.partition(topic, partition) }, `${topic}-${partition}`),
      first_offset !== null && [
        " from ",
        h("a", { href: links.records(topic, partition, first_offset) }, count(first_offset)),
      ],
    );
  const rest = partition_count - PARTITIONS_SHOWN;
  return [
    partitions.slice(0, PARTITIONS_SHOWN).map(line),
    rest > 0 && h("div.muted", `and ${count(rest)} more`),
  ];
}
