import type { Acks, Fault, Partition, ProcessState } from "../api/types";
import { type Child, h } from "../core/dom";
import { capitalised, duration } from "../core/format";
import type { Visit } from "../core/visit";
import type { LaneExtras } from "../picture/picture";
import { badge, type Tone } from "../widgets/badges";
import { icon } from "../widgets/icons";
import { button, choice, toggle } from "../widgets/inputs";
import type { Lab } from "./lab";
import { ACKS_MEANINGS } from "./narration";

const STREAM_MS = 700;
// A browser opens six connections to a server, and the picture needs some of them.
const MOST_UNANSWERED = 3;
// Showing a shorter wait would only make the reply flicker.
const NOTICEABLE_MS = 150;

/** The producer's form, and the reply to its last write. */
export class Producer {
  #acks: Acks = "all";
  #count = 5;
  #isStreaming = false;
  readonly #lab: Lab;
  readonly #redraw: () => void;

  constructor(lab: Lab, visit: Visit) {
    this.#lab = lab;
    this.#redraw = visit.shared.redraw;
    const timer = setInterval(() => this.#stream(), STREAM_MS);
    visit.signal.addEventListener("abort", () => clearInterval(timer));
  }

  async #stream(): Promise<void> {
    const lab = this.#lab;
    if (!this.#isStreaming || document.hidden || lab.unanswered.length > 0) return;
    if (!(await lab.attempt(lab.send(this.#acks, 1, { routine: true })))) this.#isStreaming = false;
  }

  draw(): Child {
    const lab = this.#lab;
    const setting =
      <T>(set: (value: T) => unknown) =>
      (value: T) => {
        set(value);
        this.#redraw();
      };
    const send = () => lab.attempt(lab.send(this.#acks, this.#count));
    return h(
      "section.card.producer",
      { "aria-label": "Producer" },
      h(
        "div.controls",
        h("h2", "Producer"),
        choice<Acks>(
          "acks",
          ["0", "1", "all"],
          this.#acks,
          setting((acks) => {
            this.#acks = acks;
          }),
        ),
        choice<number>(
          "Records",
          [1, 5, 20],
          this.#count,
          setting((count) => {
            this.#count = count;
          }),
        ),
        button(["Send", icon("send")], lab.unanswered.length < MOST_UNANSWERED && send, {
          class: "primary",
        }),
        toggle(
          "Keep sending",
          this.#isStreaming,
          setting((isOn) => {
            this.#isStreaming = isOn;
          }),
        ),
      ),
      this.#reply(),
    );
  }

  #reply(): Child {
    const { unanswered, lastReply } = this.#lab;
    const [oldest] = unanswered;
    const waited = oldest ? performance.now() - oldest.since : 0;
    const line = (tone: Tone, title: string, text: string) =>
      h(`p.reply.${tone}`, h("strong", title), " ", h("span", text));
    if (oldest && waited > NOTICEABLE_MS) {
      const title = `acks=${oldest.acks}: waiting for the reply, ${duration(waited)}`;
      return line("warn", title, ACKS_MEANINGS[oldest.acks]);
    }
    if (lastReply) return line(lastReply.tone, lastReply.title, lastReply.text);
    return line("plain", "Nothing sent yet", ACKS_MEANINGS[this.#acks]);
  }
}

export function topicControls(lab: Lab, partition: Partition): Child {
  const sizes = partition.replicas.map((_, index) => index + 1);
  return h(
    "div.controls",
    choice("Min ISR", sizes, partition.min_isr, (min_isr) =>
      lab.attempt(lab.configure({ min_isr })),
    ),
    toggle("Unclean election", partition.unclean_election, (unclean_election) =>
      lab.attempt(lab.configure({ unclean_election })),
    ),
  );
}

// A fault's cure takes its button's place, so pressing the same key again undoes it.
const BUTTONS: Record<ProcessState, [Fault, isPossible: boolean][]> = {
  running: [
    ["slow", true],
    ["freeze", true],
    ["stop", true],
    ["kill", true],
  ],
  slow: [
    ["resume", true],
    ["freeze", true],
    ["stop", true],
    ["kill", true],
  ],
  frozen: [
    ["slow", false],
    ["resume", true],
    ["stop", false],
    ["kill", true],
  ],
  dead: [
    ["slow", false],
    ["freeze", false],
    ["stop", false],
    ["restart", true],
  ],
};

const PROCESS_TONES: Record<ProcessState, Tone> = {
  running: "good",
  slow: "warn",
  frozen: "info",
  dead: "bad",
};

export function faultControls(lab: Lab): LaneExtras {
  return {
    badge({ broker }) {
      const process = lab.processOf(broker) ?? "running";
      return process !== "running" && badge(PROCESS_TONES[process], capitalised(process));
    },
    controls({ broker }) {
      const process = lab.processOf(broker);
      const buttons = BUTTONS[process ?? "running"].map(([fault, isPossible]) =>
        button(
          capitalised(fault),
          isPossible && process !== undefined && (() => lab.attempt(lab.inflict(broker, fault))),
          { class: fault, "aria-label": `${capitalised(fault)} broker ${broker}` },
        ),
      );
      return h("div.faults", buttons);
    },
  };
}
