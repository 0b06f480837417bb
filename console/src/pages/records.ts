import { api } from "../api/client";
import type { Field, Records, StoredRecord } from "../api/types";
import { type Child, h } from "../core/dom";
import { bytes, count, timestamp } from "../core/format";
import { links } from "../core/links";
import type { Page, Visit } from "../core/visit";
import { badge } from "../widgets/badges";
import { addressForm } from "../widgets/inputs";
import { empty, heading, loaded } from "../widgets/layout";
import { pageLink, table } from "../widgets/table";

const RECORDS_SHOWN = 20;
const PREVIEW_LENGTH = 160;

export const recordsPage: Page = (visit) => {
  const topic = visit.text("topic");
  const partition = visit.text("partition") || "0";
  const read = visit.poll(
    () => api.records({ topic, partition, from: visit.text("from"), limit: RECORDS_SHOWN }),
    2000,
  );
  return () => [
    heading({
      title: "Records",
      trail: [
        ["Topics", "#/topics"],
        [topic, links.topic(topic)],
        [`Partition ${partition}`, links.partition(topic, Number(partition))],
      ],
      badges: !visit.text("from") && badge("info", "Following the latest"),
      actions: addressForm(visit, "Show", [
        ["Partition", { name: "partition", type: "number", min: 0, required: true }],
        ["From offset", { name: "from", type: "number", min: 0, placeholder: "latest" }],
      ]),
    }),
    loaded(read, (found) =>
      h(
        "section.card.records",
        found.records.length > 0 ? recordTable(found.records) : empty("No committed records here."),
        stepper(visit, found),
      ),
    ),
  ];
};

function stepper(visit: Visit, { start, high_watermark, next, records }: Records): Child {
  const asked = visit.number("from");
  // Compaction leaves gaps, so stepping back from the first record shown might never get past one.
  const first = Math.min(asked ?? records[0]?.offset ?? next, high_watermark);
  const from = (offset: number | null) => visit.link({ from: offset });
  return h(
    "nav.pager",
    { "aria-label": "Pages" },
    h("span.muted", `Log start ${count(start)} · high watermark ${count(high_watermark)}`),
    pageLink("Oldest", first > start && from(start)),
    pageLink("Older", first > start && from(Math.max(start, first - RECORDS_SHOWN))),
    pageLink("Newer", next < high_watermark && from(next)),
    pageLink("Latest", asked !== null && from(null)),
  );
}

function recordTable(records: StoredRecord[]): Child {
  return table("Records", records, [
    { title: "Offset", kind: "number", cell: (r) => count(r.offset) },
    { title: "Time", cell: (r) => h("span.muted", timestamp(r.timestamp)) },
    { title: "Key", kind: "name", cell: (r) => field(r.key, r.offset) },
    { title: "Value", kind: "prose", cell: (r) => field(r.value, r.offset) },
    records.some((r) => r.headers.length > 0) && { title: "Headers", kind: "name", cell: headers },
    records.some((r) => r.transaction) && { title: "Transaction", cell: outcome },
    {
      title: "Size",
      kind: "number",
      cell: (r) => bytes((r.key?.size ?? 0) + (r.value?.size ?? 0)),
    },
  ]);
}

function outcome({ transaction }: StoredRecord): Child {
  if (transaction === "committed") return badge("good", "Committed");
  if (transaction === "aborted") return badge("bad", "Aborted");
  return transaction && badge("info", "Unstable", "This or an earlier transaction is still open");
}

function headers({ headers, offset }: StoredRecord): Child {
  return headers.map(({ key, value }) =>
    h("div", h("code.muted", visible(key), ": "), field(value, offset)),
  );
}

function field(content: Field | null, offset: number): Child {
  if (content === null) return h("em.muted", "null");
  if (content.size === 0) return h("em.muted", "empty");
  const { text, hex = "", size } = content;
  const whole = text === undefined ? hex.replace(/..(?!$)/g, "$& ") : visible(text);
  const kind = text === undefined && [badge("plain", "hex"), " "];
  if (whole.length <= PREVIEW_LENGTH) return [kind, h("code.content", whole)];
  const given = text === undefined ? hex.length / 2 : new TextEncoder().encode(text).length;
  // The key closes it when another record takes this row.
  return h(
    "details",
    { key: offset },
    h("summary", kind, h("code", `${whole.slice(0, PREVIEW_LENGTH)}…`)),
    h("code.content", whole),
    given < size && h("p.muted", `The first ${bytes(given)} of ${bytes(size)}.`),
  );
}

/** Spells out the characters that would be invisible or would reorder the text around them. */
function visible(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, (character) => {
    return `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  });
}
