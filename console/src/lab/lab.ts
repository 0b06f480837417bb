import { api, labApi, messageOf } from "../api/client";
import type {
  Acks,
  Fault,
  LabSettings,
  Partition,
  Processes,
  ProcessState,
  ProduceReply,
} from "../api/types";
import { sentence } from "../core/format";
import type { Poll } from "../core/poll";
import type { Visit } from "../core/visit";
import { type LaneExtras, Picture } from "../picture/picture";
import { laneOf, type Scene } from "../picture/scene";
import {
  eventNote,
  faultNote,
  type Note,
  replyNote,
  settingsNotes,
  truncationNote,
} from "./narration";

export const TOPIC = "lab";
const STORY_LENGTH = 60;
const PATIENCE_MS = 60_000;

export interface StoryEntry extends Note {
  id: number;
  time: number;
}

/** The lab's partition, what can be done to it, and the story of what was. */
export class Lab {
  readonly picture: Picture;
  readonly partition: Poll<Partition>;
  /** Newest first. */
  readonly story: StoryEntry[] = [];
  /** The writes that have had no reply, oldest first. */
  readonly unanswered: { acks: Acks; since: number }[] = [];
  lastReply: Note | null = null;

  readonly #visit: Visit;
  readonly #processes: Poll<Processes>;
  readonly #looks = new EventTarget();
  #scene: Scene | null = null;
  #hasTopic = false;
  #lastSerial: number | null = null;
  #entries = 0;

  constructor(visit: Visit, extras: (lab: Lab) => LaneExtras) {
    this.#visit = visit;
    this.picture = new Picture(visit.signal, extras(this));
    this.#processes = visit.poll(labApi.processes, 250, () => this.picture.redraw());
    this.partition = visit.poll(
      () => this.#look(),
      250,
      (fresh) => this.#observe(fresh),
    );
  }

  processOf(broker: number): ProcessState | undefined {
    return this.#processes.value?.brokers.find(({ id }) => id === broker)?.process;
  }

  async inflict(broker: number, action: Fault): Promise<void> {
    this.#tell(faultNote(broker, action));
    await labApi.fault({ broker, action });
    await this.#processes.refresh();
  }

  async configure(settings: LabSettings): Promise<void> {
    this.#tell(...settingsNotes(settings));
    await labApi.settings({ topic: TOPIC, ...settings });
  }

  /** A `routine` write enters the story only if it ends otherwise than the one before. */
  async send(acks: Acks, count: number, { routine = false } = {}): Promise<ProduceReply> {
    const write = { acks, since: performance.now() };
    this.unanswered.push(write);
    this.#visit.shared.redraw();
    try {
      const reply = await labApi.produce({ topic: TOPIC, partition: 0, acks, count });
      const note = replyNote(acks, reply);
      if (!routine || note.tone !== this.lastReply?.tone) this.#tell(note);
      this.lastReply = note;
      return reply;
    } finally {
      this.unanswered.splice(this.unanswered.indexOf(write), 1);
      this.#visit.shared.redraw();
    }
  }

  /** Runs something that the user asked for, and puts any failure in the story. */
  async attempt(action: Promise<unknown>): Promise<boolean> {
    try {
      await action;
      return true;
    } catch (error) {
      const text = sentence(messageOf(error));
      this.#tell({ tone: "bad", icon: "alert", title: "That did not work", text });
      return false;
    }
  }

  /** Resolves with the next look at the partition that satisfies `holds`. */
  until(what: string, holds: (partition: Partition) => boolean): Promise<Partition> {
    return new Promise((resolve, reject) => {
      const patience = AbortSignal.timeout(PATIENCE_MS);
      patience.onabort = () => reject(new Error(`waited a minute for ${what}`));
      const check = () => {
        const partition = this.partition.value;
        if (!partition || !holds(partition)) return;
        this.#looks.removeEventListener("look", check);
        resolve(partition);
      };
      this.#looks.addEventListener("look", check, { signal: patience });
    });
  }

  async #look(): Promise<Partition> {
    const look = () => api.partition({ topic: TOPIC, partition: 0 });
    try {
      // Creating it needs live brokers, and the lab must open without any in order to restart them.
      this.#hasTopic ||= (await api.topics({ search: TOPIC, limit: 1000 })).topics.some(
        ({ name }) => name === TOPIC,
      );
      if (!this.#hasTopic) await labApi.topic({ topic: TOPIC });
      return await look();
    } catch (error) {
      this.#hasTopic = false;
      throw error;
    }
  }

  #observe(partition: Partition): void {
    const scene = this.picture.show(partition);
    const seen = this.#lastSerial;
    const news = seen === null ? [] : partition.events.filter(({ serial }) => serial > seen);
    this.#lastSerial = Math.max(seen ?? -1, partition.events[0]?.serial ?? -1);
    for (const lane of scene.lanes) {
      const { broker } = lane.replica;
      const note = this.#scene && truncationNote(laneOf(this.#scene, broker), lane);
      // If it has rejoined meanwhile, it cut its log first.
      const rejoining = news.find(
        ({ isr, old_isr }) => isr.includes(broker) && !old_isr.includes(broker),
      );
      if (note) this.#insert(note, rejoining?.time ?? Date.now());
    }
    for (const event of news.reverse()) this.#insert(eventNote(event), event.time);
    this.#scene = scene;
    this.#looks.dispatchEvent(new Event("look"));
  }

  #tell(...notes: Note[]): void {
    for (const note of notes) this.#insert(note, Date.now());
  }

  // An ISR change is learnt of later than the reply that it released, but belongs before it. The
  // times can be compared because `paceline dev` runs on the browser's machine.
  #insert(note: Note, time: number): void {
    this.story.unshift({ ...note, time, id: ++this.#entries });
    this.story.sort((a, b) => b.time - a.time).splice(STORY_LENGTH);
    this.#visit.shared.redraw();
  }
}
