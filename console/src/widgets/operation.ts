import type { Operation } from "../api/types";
import { type Child, h } from "../core/dom";
import { bytes, capitalised, count, duration, plural } from "../core/format";
import { links } from "../core/links";
import { badge } from "./badges";
import { card, meter } from "./layout";

const STUCK_SHOWN = 5;

export function operationCard(operation: Operation): Child {
  const { state, moves, moves_done, moves_skipped, stuck, seconds_left } = operation;
  const isRunning = state === "running";
  const isStuck = isRunning && stuck.length > 0;
  const byMoves = moves > 0 ? (moves_done + moves_skipped) / moves : 1;
  const done =
    isRunning && operation.bytes ? (operation.bytes_done ?? 0) / operation.bytes : byMoves;
  const progress = [
    `${count(moves_done)} of ${plural(moves, "move")}`,
    moves_skipped > 0 && `${count(moves_skipped)} skipped`,
    isRunning && operation.bytes && `${bytes(operation.bytes_done)} of ${bytes(operation.bytes)}`,
    isRunning && seconds_left && `about ${duration(seconds_left * 1000)} left`,
  ];
  const reasons = stuck
    .slice(0, STUCK_SHOWN)
    .map(({ topic, partition, reason }) =>
      h(
        "li",
        h("a", { href: links.partition(topic, partition) }, `${topic}-${partition}`),
        `: ${reason}`,
      ),
    );
  return card(
    operation.kind === "rebalance" ? "Rebalance" : `Decommission of broker ${operation.broker}`,
    isStuck ? badge("warn", "Stuck") : badge(isRunning ? "info" : "plain", capitalised(state)),
    h(
      "div.operation",
      meter(done, isStuck ? "warn" : "good"),
      h("p.muted", progress.filter(Boolean).join(" · ")),
      isStuck &&
        h(
          "ul",
          reasons,
          stuck.length > STUCK_SHOWN && h("li", `and ${count(stuck.length - STUCK_SHOWN)} more`),
        ),
    ),
  );
}
