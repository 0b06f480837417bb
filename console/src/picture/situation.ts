import { brokers, capitalised, count, plural } from "../core/format";
import type { Tone } from "../widgets/badges";
import { laneOf, type Scene } from "./scene";

/** What the picture shows, in plain words. */
export function situation(scene: Scene): [Tone, string] {
  const { partition, lanes, watermark } = scene;
  const leader = laneOf(scene, partition.leader);
  if (!leader)
    return ["bad", `There is no leader, so nothing can be written or read. ${wayOut(scene)}`];
  if (!leader.replica.answering) {
    return [
      "warn",
      `The leader, broker ${partition.leader}, does not answer. If the controller stops hearing from it too, it will look for a successor.`,
    ];
  }

  const ids = (chosen: typeof lanes) => brokers(chosen.map((lane) => lane.replica.broker));
  const inSync = lanes.filter((lane) => lane.replica.in_sync);
  const outside = lanes.filter((lane) => !lane.replica.in_sync);
  const waiting = (leader.log?.end ?? 0) - (watermark ?? Number.POSITIVE_INFINITY);
  if (partition.state === "under_min_isr") {
    const hidden =
      waiting > 0 ? ` Consumers cannot see the ${plural(waiting, "record")} beyond it.` : "";
    return [
      "bad",
      `The ISR is down to ${ids(inSync)}, and min ISR is ${partition.min_isr}. Writes with acks=all are refused, and the high watermark stands still.${hidden}`,
    ];
  }

  // On a busy partition some record is always on its way, and that is no news.
  const late = inSync.filter(
    ({ replica, log }) =>
      (log?.end ?? 0) < (leader.log?.end ?? 0) &&
      (!replica.answering || (replica.lag_ms ?? 0) > 200),
  );
  if (waiting > 0 && late.length > 0) {
    return [
      "warn",
      `The high watermark waits at ${count(watermark)} for ${ids(late)}, still in the ISR but behind. It cannot move until every member has the records, or the ISR shrinks.`,
    ];
  }
  if (outside.length > 0) {
    const spare =
      inSync.length > partition.min_isr ? "" : " One more failure would stop acks=all writes.";
    return [
      "warn",
      `${capitalised(ids(outside))} ${outside.length > 1 ? "are" : "is"} out of the ISR, so records are committed once they are on ${ids(inSync)}.${spare}`,
    ];
  }
  if (lanes.length === 1) {
    return [
      "good",
      `Broker ${partition.leader} has the only copy, so it commits each record at once.`,
    ];
  }
  return [
    "good",
    `Broker ${partition.leader} leads, and every replica is in sync. A record is committed, and consumers see it, once all ${lanes.length} have it.`,
  ];
}

function wayOut({ partition, lanes }: Scene): string {
  if (partition.unclean_election)
    return "Unclean election is on, so any replica that returns may lead.";
  const safe = lanes.filter(({ replica }) => replica.eligible || replica.in_sync);
  if (safe.length === 0)
    return "It waits for a replica that is known to have every committed record.";
  return `Only ${brokers(safe.map((lane) => lane.replica.broker))} can take over without losing committed records.`;
}
