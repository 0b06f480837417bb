import type { Epoch, Partition, Replica } from "../api/types";

export interface Log {
  start: number;
  end: number;
  epochs: Epoch[];
}

export interface Lane {
  replica: Replica;
  /** Null if nobody has said. While its broker is silent, this is the last that was known. */
  log: Log | null;
  /** The first offset at which it holds another record than the leader does. */
  divergesAt: number | null;
}

/** A partition as it is drawn: one reply, with its gaps filled from those before. */
export interface Scene {
  partition: Partition;
  lanes: Lane[];
  /** The last that was known, if there is no leader to ask. */
  watermark: number | null;
}

export function nextScene(previous: Scene | undefined, partition: Partition): Scene {
  const lane = (broker: number | null) => previous?.lanes.find((l) => l.replica.broker === broker);
  const leader = partition.replicas.find((replica) => replica.leader);
  const leaderLog = leader ? (ownLog(leader) ?? lane(leader.broker)?.log ?? null) : null;

  // A new leader's epoch begins where its log ends, though it has written nothing in it yet.
  const isNew = leader?.answering && leaderLog?.epochs.at(-1)?.epoch !== partition.leader_epoch;
  const begun = isNew && leaderLog ? [{ epoch: partition.leader_epoch, start: leaderLog.end }] : [];
  const truth = leaderLog && { ...leaderLog, epochs: [...leaderLog.epochs, ...begun] };

  const lanes = partition.replicas.map((replica): Lane => {
    const before = lane(replica.broker);
    let log = ownLog(replica) ?? silentLog(replica, before?.log ?? null, leaderLog);
    // The brokers are asked at slightly different moments. A follower that was asked first may seem
    // to end before the watermark, which no member of the ISR does.
    if (log && replica.in_sync && replica.answering && log.end < (partition.high_watermark ?? 0)) {
      log = { ...log, end: partition.high_watermark ?? 0, epochs: leaderLog?.epochs ?? log.epochs };
    }
    const divergesAt = log && truth ? divergence(log, truth) : (before?.divergesAt ?? null);
    return { replica, log, divergesAt };
  });
  const heardByFollowers = partition.replicas.flatMap((replica) => replica.high_watermark ?? []);
  const remembered = [...heardByFollowers, previous?.watermark ?? []].flat();
  const lastKnown = remembered.length > 0 ? Math.max(...remembered) : null;
  return { partition, lanes, watermark: partition.high_watermark ?? lastKnown };
}

export function laneOf(scene: Scene, broker: number | null): Lane | undefined {
  return scene.lanes.find((lane) => lane.replica.broker === broker);
}

function ownLog({ answering, start, end, epochs }: Replica): Log | null {
  return answering && end !== null ? { start: start ?? 0, end, epochs: epochs ?? [] } : null;
}

function silentLog({ end }: Replica, remembered: Log | null, leader: Log | null): Log | null {
  if (end === null || (remembered && remembered.end >= end)) return remembered;
  // What the leader last heard from a follower is a prefix of the leader's own log.
  return { start: Math.min(end, leader?.start ?? 0), end, epochs: leader?.epochs ?? [] };
}

function epochAt(log: Log, offset: number): number | undefined {
  return log.epochs.filter(({ start }) => start <= offset).at(-1)?.epoch;
}

/** Two records at one offset are the same record exactly if one leader epoch wrote both. */
export function divergence(log: Log, leader: Log): number | null {
  const differing = [...log.epochs, ...leader.epochs]
    .map(({ start }) => start)
    .filter((offset) => {
      const [ours, theirs] = [epochAt(log, offset), epochAt(leader, offset)];
      const isComparable = ours !== undefined && theirs !== undefined && offset <= leader.end;
      // At the leader's end, a newer epoch here only means that this replica was asked later.
      return (
        isComparable && offset < log.end && (offset < leader.end ? ours !== theirs : ours < theirs)
      );
    });
  return differing.length > 0 ? Math.min(...differing) : null;
}
