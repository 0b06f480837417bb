import { api } from "../api/client";
import { h } from "../core/dom";
import type { Page } from "../core/visit";
import { addressForm } from "../widgets/inputs";
import { heading, loaded } from "../widgets/layout";
import { pageOf, pager } from "../widgets/table";
import { EVENTS_PER_PAGE, timeline } from "../widgets/timeline";

export const historyPage: Page = (visit) => {
  const filter = { topic: visit.text("topic"), partition: visit.text("partition") };
  const paging = { limit: EVENTS_PER_PAGE };
  const history = visit.poll(() => api.history({ ...filter, ...pageOf(visit, paging) }), 2000);
  return () => [
    heading({
      title: "History",
      lead: "ISR changes and elections with their causes, newest first.",
      actions: addressForm(visit, "Filter", [
        ["Topic", { name: "topic", placeholder: "any" }],
        ["Partition", { name: "partition", type: "number", min: 0, placeholder: "any" }],
      ]),
    }),
    loaded(history, ({ total, events }) =>
      h(
        "section.card",
        timeline(events, { isCut: pageOf(visit).offset + events.length < total }),
        pager(visit, total, paging),
      ),
    ),
  ];
};
