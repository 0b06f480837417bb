import { type Child, h } from "../core/dom";
import { clock, percent } from "../core/format";
import { roundUpNicely } from "../core/numbers";
import type { Sample } from "../core/samples";

export interface Series {
  name: string;
  colour: "teal" | "blue" | "amber" | "violet";
  value: (sample: Sample) => number | null;
}

const SHORTEST_SPAN_MS = 10_000;
// A longer silence, as while the tab was hidden, is drawn as a gap.
const GAP_MS = 10_000;

/** A line chart of the samples. Pointing at it reads out the values at that time. */
export class Chart {
  /** How far across the pointer is, from 0 to 1. */
  #pointer: number | null = null;
  readonly #title: string;
  readonly #format: (value: number | null) => string;
  readonly #series: Series[];

  constructor(title: string, format: (value: number | null) => string, series: Series[]) {
    this.#title = title;
    this.#format = format;
    this.#series = series;
  }

  draw(samples: Sample[], redraw: () => void): Child {
    const end = samples.at(-1)?.time ?? 0;
    const span = Math.max(SHORTEST_SPAN_MS, end - (samples[0]?.time ?? 0));
    const values = samples.flatMap((sample) => this.#series.map((s) => s.value(sample) ?? 0));
    const top = roundUpNicely(Math.max(10, ...values));
    const across = (sample: Sample) => 1 - (end - sample.time) / span;

    const pointer = this.#pointer;
    const distance = (sample: Sample) => Math.abs(across(sample) - (pointer ?? 1));
    const [read] = [...samples].sort((a, b) => distance(a) - distance(b));
    const point = (event: PointerEvent | null) => {
      const box = (event?.currentTarget as Element | undefined)?.getBoundingClientRect();
      this.#pointer = event && box ? (event.clientX - box.left) / box.width : null;
      redraw();
    };

    const reading = ({ name, colour, value }: Series) =>
      h(`span.reading.${colour}`, h("strong", this.#format(read ? value(read) : null)), ` ${name}`);
    const lines = (series: Series) =>
      unbrokenRuns(samples, series).map((run) => {
        const xs = run.map((sample) => (across(sample) * 100).toFixed(2));
        const ys = run.map((sample) =>
          (100 - ((series.value(sample) ?? 0) / top) * 100).toFixed(2),
        );
        const d = `M${xs.map((x, i) => `${x} ${ys[i]}`).join("L")}h0`;
        return h(
          `g.${series.colour}`,
          h("path.area", { d: `${d}V100H${xs[0]}z` }),
          h("path.line", { d }),
        );
      });
    const isReading = pointer !== null && read !== undefined;
    return h(
      "section.card.chart",
      { "aria-label": this.#title },
      h("h2", this.#title),
      h("div.readings", this.#series.map(reading)),
      h(
        "div.plot",
        { "aria-hidden": true, on: { pointermove: point, pointerleave: () => point(null) } },
        h("span.ceiling", this.#format(top)),
        h("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, this.#series.map(lines)),
        isReading && h("span.cursor", { style: { left: percent(across(read)) } }),
      ),
      h("div.ends", h("span", clock(end - span)), h("span", isReading ? clock(read.time) : "now")),
    );
  }
}

function unbrokenRuns(samples: Sample[], series: Series): Sample[][] {
  const runs: Sample[][] = [];
  let previous: Sample | null = null;
  for (const sample of samples) {
    const isKnown = series.value(sample) !== null;
    if (isKnown && previous && sample.time - previous.time < GAP_MS) runs.at(-1)?.push(sample);
    else if (isKnown) runs.push([sample]);
    previous = isKnown ? sample : null;
  }
  return runs;
}
