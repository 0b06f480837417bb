import { type Child, h } from "../core/dom";
import { count } from "../core/format";
import { clamp, roundUpNicely } from "../core/numbers";
import type { Log } from "./scene";
import type { Scale } from "./viewport";

export const BLOCK_HEIGHT = 34;
const GAP = 3;
const DIGIT_WIDTH = 6.5;
const EPOCH_LABEL_WIDTH = 60;

export interface Bar {
  log: Log;
  /** These three are between whole offsets while they move. */
  end: number;
  watermark: number;
  leaderEnd: number;
  divergesAt: number | null;
}

/** One replica's log, as a row of blocks above the leader epochs that wrote them. */
export function track(bar: Bar | null, scale: Scale): Child {
  const isBare = bar && Math.max(bar.end, bar.leaderEnd) === bar.log.start;
  return h(
    "svg.log",
    { "aria-hidden": true },
    bar && [blocks(bar, scale), epochs(bar, scale)],
    isBare && h("text.bare", { x: scale.x(bar.end) + 12, y: BLOCK_HEIGHT / 2 + 4 }, "No records"),
  );
}

function blocks({ log, end, watermark, leaderEnd, divergesAt }: Bar, scale: Scale): Child {
  const agreed = Math.min(end, divergesAt ?? end);
  const committed = clamp(watermark, log.start, agreed);
  const stretches: [string, number, number][] = [
    ["committed", log.start, committed],
    ["uncommitted", committed, agreed],
    ["diverged", agreed, end],
    ["missing", end, leaderEnd],
  ];
  const step = scale.recordsPerBlock;
  return scale.multiples(step).map((first) =>
    stretches.map(([kind, from, to]) => {
      const left = scale.x(Math.max(from, first));
      const room = scale.x(Math.min(to, first + step)) - left;
      if (room < GAP) return null;
      const width = Math.max(1, room - GAP);
      const isNumbered = step === 1 && String(first).length * DIGIT_WIDTH + 2 < width;
      return h(
        `g.block.${kind}`,
        h("rect", { x: left + GAP / 2, y: 1, width, height: BLOCK_HEIGHT - 2, rx: 4 }),
        isNumbered && h("text", { x: left + room / 2, y: BLOCK_HEIGHT / 2 + 4 }, first),
      );
    }),
  );
}

function epochs({ log, end }: Bar, scale: Scale): Child {
  return log.epochs.map(({ epoch, start }, index) => {
    const left = Math.max(0, scale.x(Math.max(start, log.start))) + GAP / 2;
    const right = scale.x(Math.min(end, log.epochs[index + 1]?.start ?? end)) - GAP / 2;
    if (right <= left) return null;
    return h(
      "g.epoch",
      h("path", { d: `M${left} ${BLOCK_HEIGHT + 2}v3H${right}v-3` }),
      right - left > EPOCH_LABEL_WIDTH &&
        h("text", { x: left, y: BLOCK_HEIGHT + 17 }, `epoch ${epoch}`),
    );
  });
}

export function axis(scale: Scale): Child {
  const labelWidth = count(scale.to).length * DIGIT_WIDTH;
  const step = roundUpNicely(((scale.to - scale.from) * (labelWidth + 50)) / scale.width);
  const ticks = scale
    .multiples(step)
    .filter((offset) => offset >= scale.from && scale.x(offset) + labelWidth + 4 < scale.width)
    .map((offset) => [
      h("path", { d: `M${scale.x(offset) + 0.5} 0v16` }),
      h("text", { x: scale.x(offset) + 5, y: 15 }, count(offset)),
    ]);
  return h("svg.axis", { "aria-hidden": true }, ticks);
}
