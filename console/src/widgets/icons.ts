import { type Child, h } from "../core/dom";

// Strokes on a grid of 16.
const PATHS = {
  check: "M3 8.5l3.2 3.2L13 4.8",
  alert: "M8 3.2v6M8 12.6v.1",
  cross: "M4 4l8 8M12 4l-8 8",
  dot: "M8 7.2v5M8 4v.1",
  crown: "M2.5 5l3 3L8 3.5 10.5 8l3-3-1 7.5h-9z",
  send: "M2.5 8h10M8.5 3.8L12.8 8l-4.3 4.2",
  bolt: "M9 2L3.8 9H8l-1 5 5.2-7H8z",
  sliders: "M2.5 5h11M2.5 11h11M6 3v4M10 9v4",
  contrast: "M8 2a6 6 0 100 12A6 6 0 008 2v12M8 5h5M8 8h6M8 11h5",
};

export type IconName = keyof typeof PATHS;

export function icon(name: IconName): Child {
  return h(
    "svg.icon",
    { viewBox: "0 0 16 16", "aria-hidden": true },
    h("path", { d: PATHS[name] }),
  );
}
