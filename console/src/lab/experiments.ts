// Guided runs of the lab. Each step acts on the real cluster, and ends when the cluster has reacted.

import { labApi } from "../api/client";
import type { Acks, Partition, ProduceReply } from "../api/types";
import type { Lab } from "./lab";

export const REPLICAS_NEEDED = 3;
const RECORDS = 5;

/** The brokers in the roles that they had before the experiment's first fault. */
export interface Cast {
  leader: number;
  first: number;
  second: number;
}

export interface Step {
  action: string;
  run(): Promise<unknown>;
  /** Shown once it has run. */
  lesson: string;
}

export interface Experiment {
  title: string;
  question: string;
  steps(lab: Lab, cast: Cast): Step[];
}

const isrOf = (p: Partition) => p.replicas.filter((r) => r.in_sync).map((r) => r.broker);

const outOfIsr = (lab: Lab, broker: number) =>
  lab.until(`broker ${broker} to leave the ISR`, (p) => !isrOf(p).includes(broker));

const ledByOneOf = (lab: Lab, brokers: number[], isrSize: number) =>
  lab.until(
    "a new leader",
    (p) =>
      brokers.includes(p.leader ?? -1) && p.high_watermark !== null && isrOf(p).length >= isrSize,
  );

export const isWhole = (p: Partition) => p.replicas.every((r) => r.in_sync && r.answering);

const allInSync = (lab: Lab) => lab.until("every replica to be in sync", isWhole);

/** A lesson is shown only if the cluster did what the lesson says. */
async function send(lab: Lab, acks: Acks, expected: ProduceReply["outcome"] = "acknowledged") {
  const { outcome } = await lab.send(acks, RECORDS);
  if (outcome !== expected)
    throw new Error(`this step needs the write to be ${expected}, and it was ${outcome}`);
  // The next step may kill the only broker that can tell the picture about these records.
  await lab.partition.refresh();
}

async function stop(lab: Lab, ...brokers: number[]): Promise<void> {
  for (const broker of brokers) {
    await lab.inflict(broker, "stop");
    await lab.until(`broker ${broker} to exit`, () => lab.processOf(broker) === "dead");
    await outOfIsr(lab, broker);
  }
}

async function restart(lab: Lab, ...brokers: number[]): Promise<void> {
  for (const broker of brokers) await lab.inflict(broker, "restart");
}

/** Undoes every fault and setting. */
export async function heal(lab: Lab): Promise<Partition> {
  for (const { id, process } of (await labApi.processes()).brokers) {
    if (process !== "running") await lab.inflict(id, process === "dead" ? "restart" : "resume");
  }
  const { replicas, min_isr, unclean_election } = await allInSync(lab);
  const usual = Math.min(2, replicas.length);
  if (min_isr !== usual) await lab.configure({ min_isr: usual });
  if (unclean_election) await lab.configure({ unclean_election: false });
  return lab.until("the settings", (p) => p.min_isr === usual && !p.unclean_election && isWhole(p));
}

export function castOf(partition: Partition): Cast {
  const leader = partition.leader ?? -1;
  const [first = -1, second = -1] = isrOf(partition).filter((broker) => broker !== leader);
  return { leader, first, second };
}

export const experiments: Experiment[] = [
  {
    title: "The watermark waits",
    question: "What does a frozen follower do to acks=all?",
    steps: (lab, { second }) => [
      {
        action: "Send with acks=all",
        run: () => send(lab, "all"),
        lesson:
          "The leader wrote the records, both followers copied them, and the high watermark moved past them. Only then did the leader reply.",
      },
      {
        action: `Freeze broker ${second} and send again`,
        run: async () => {
          await lab.inflict(second, "freeze");
          await send(lab, "all");
          await outOfIsr(lab, second);
        },
        lesson: `Two replicas had the records at once, but acks=all means the whole ISR. The watermark and the reply waited until broker ${second} was put out of it.`,
      },
      {
        action: `Resume broker ${second}`,
        run: () => lab.inflict(second, "resume").then(() => allInSync(lab)),
        lesson:
          "It copied what it had missed, and was let back into the ISR once it had caught up.",
      },
    ],
  },
  {
    title: "The leader dies",
    question: "Who takes over, and is anything lost?",
    steps: (lab, { leader, first, second }) => [
      {
        action: "Send with acks=all",
        run: () => send(lab, "all"),
        lesson: "Every member of the ISR has these records, so any of them could take over.",
      },
      {
        action: `Kill broker ${leader}, the leader`,
        run: () => lab.inflict(leader, "kill").then(() => ledByOneOf(lab, [first, second], 2)),
        lesson:
          "The controller chose a successor from the ISR and raised the leader epoch. No committed record was lost.",
      },
      {
        action: "Send to the new leader",
        run: () => send(lab, "all"),
        lesson:
          "Two replicas satisfy min ISR, so writes go on. The new records carry the new epoch.",
      },
      {
        action: `Restart broker ${leader}`,
        run: () => restart(lab, leader).then(() => allInSync(lab)),
        lesson: "The old leader came back as a follower, caught up, and rejoined the ISR.",
      },
    ],
  },
  {
    title: "Below min ISR",
    question: "What can a leader do alone?",
    steps: (lab, { first, second }) => [
      {
        action: "Stop both followers",
        run: () => stop(lab, first, second),
        lesson: "The leader is alone in the ISR, and min ISR asks for two.",
      },
      {
        action: "Send with acks=all",
        run: () => send(lab, "all", "refused"),
        lesson: "The leader refused, since it could not put the records on two replicas.",
      },
      {
        action: "Send with acks=1",
        run: () => send(lab, "1"),
        lesson:
          "These were accepted, but they lie beyond the high watermark, where no consumer sees them.",
      },
      {
        action: "Restart the followers",
        run: () => restart(lab, first, second).then(() => allInSync(lab)),
        lesson:
          "Once a follower had copied the records and rejoined, the watermark moved past them.",
      },
    ],
  },
  {
    title: "Losing acks=1",
    question: "Can an acknowledged record vanish?",
    steps: (lab, { leader, first, second }) => [
      {
        action: "Stop both followers and send with acks=1",
        run: () => stop(lab, first, second).then(() => send(lab, "1")),
        lesson: `The producer was told that all is well, but only broker ${leader} has the records.`,
      },
      {
        action: "Kill the leader and restart the followers",
        run: async () => {
          await lab.inflict(leader, "kill");
          await restart(lab, second, first);
          await ledByOneOf(lab, [first, second], 2);
        },
        lesson:
          "The new leader has every committed record. Those five were never committed, and it lacks them.",
      },
      {
        action: "Send with acks=all",
        run: () => send(lab, "all"),
        lesson: `Other records now have the same offsets. The epochs show where broker ${leader}'s log differs.`,
      },
      {
        action: `Restart broker ${leader}`,
        run: () => restart(lab, leader).then(() => allInSync(lab)),
        lesson:
          "It cut its log back to match the leader's. Five acknowledged records are gone, which acks=all would have prevented.",
      },
    ],
  },
  {
    title: "An unclean election",
    question: "Stay offline, or lose committed records?",
    steps: (lab, { leader, first, second }) => [
      {
        action: `Stop broker ${second} and send with acks=all`,
        run: () => stop(lab, second).then(() => send(lab, "all")),
        lesson: `The records are committed on two replicas, and broker ${second} lacks them.`,
      },
      {
        action: `Kill the other two and restart broker ${second}`,
        run: async () => {
          await lab.inflict(first, "kill");
          await lab.inflict(leader, "kill");
          await restart(lab, second);
          await lab.until(
            `broker ${second} to return`,
            (p) =>
              p.leader === null &&
              p.replicas.some((r) => r.broker === second && r.broker_state === "active"),
          );
        },
        lesson: `Broker ${second} is up but may not lead, since it lacks committed records. The partition stays offline.`,
      },
      {
        action: "Turn unclean election on",
        run: () =>
          lab.configure({ unclean_election: true }).then(() => ledByOneOf(lab, [second], 1)),
        lesson: "The partition is back, but its high watermark went backwards.",
      },
      {
        action: "Restart the others",
        run: () => restart(lab, leader, first).then(() => allInSync(lab)),
        lesson:
          "They cut their logs to match the new leader's. Records that acks=all had acknowledged are gone, which is why this setting is off by default.",
      },
    ],
  },
];
