import { roundUpNicely } from "../core/numbers";

// Zooming in waits this long, so that bursts do not make the picture pump.
const SETTLE_MS = 3000;
const SPARE_BLOCKS = 2;

/** Chooses which offsets to show: the newest, and far enough back for every log's end. */
export class Viewport {
  #recordsPerBlock = 1;
  #lastNeeded = 0;

  /** `marks` are the offsets that must be in view, and `floor` is where the oldest log starts. */
  fit(marks: number[], floor: number, blocks: number, now: number): { from: number; span: number } {
    const [tail, head] = marks.length > 0 ? [Math.min(...marks), Math.max(...marks)] : [0, 0];
    const needed = roundUpNicely((head - tail) / (blocks - 2 * SPARE_BLOCKS));
    if (needed >= this.#recordsPerBlock || now - this.#lastNeeded > SETTLE_MS) {
      this.#recordsPerBlock = needed;
      this.#lastNeeded = now;
    }
    const step = this.#recordsPerBlock;
    const first = Math.max(
      Math.floor(floor / step),
      Math.ceil(head / step) + SPARE_BLOCKS - blocks,
    );
    return { from: first * step, span: blocks * step };
  }
}

/** Turns offsets into pixels along a track. */
export class Scale {
  readonly from: number;
  readonly to: number;
  readonly width: number;
  readonly recordsPerBlock: number;

  constructor(from: number, span: number, width: number, blocks: number) {
    this.from = from;
    this.to = from + span;
    this.width = width;
    this.recordsPerBlock = roundUpNicely(span / blocks / 1.2);
  }

  x(offset: number): number {
    return ((offset - this.from) / (this.to - this.from)) * this.width;
  }

  /** The multiples of `step` from just before the left edge to the right edge. */
  multiples(step: number): number[] {
    const first = Math.floor(this.from / step);
    return Array.from({ length: Math.ceil(this.to / step) - first }, (_, i) => (first + i) * step);
  }
}
