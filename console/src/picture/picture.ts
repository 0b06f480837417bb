import type { Partition, Replica } from "../api/types";
import { type Child, h, render } from "../core/dom";
import { count, percent } from "../core/format";
import { clamp } from "../core/numbers";
import { TONE_ICONS } from "../widgets/badges";
import { icon } from "../widgets/icons";
import { Easing } from "./easing";
import { FLIGHT_MS, launchCopies, type Places, wires } from "./flow";
import { facts, legend, logEnd, roleBadge, troubleBadges } from "./labels";
import { type Lane, laneOf, nextScene, type Scene } from "./scene";
import { situation } from "./situation";
import { axis, track } from "./track";
import { Scale, Viewport } from "./viewport";

// Replication takes a millisecond, so one reply usually brings the append, the copies and the commit
// together. The blocks move in the order in which those must have happened. The figures do not wait.
const COPY_DELAY_MS = FLIGHT_MS;
const COMMIT_DELAY_MS = COPY_DELAY_MS + 300;
const REMEMBERED_MS = 2000;
const BLOCK_WIDTH = 26;

const prefersStillness = matchMedia("(prefers-reduced-motion: reduce)");

/** What the lab adds to a replica's lane. */
export interface LaneExtras {
  badge(replica: Replica): Child;
  controls(replica: Replica): Child;
}

/** The live picture of one partition. It draws itself, at the screen's rate while anything moves. */
export class Picture {
  readonly element = document.createElement("div");
  readonly #sky = document.createElement("div");
  readonly #extras: LaneExtras | undefined;
  readonly #viewport = new Viewport();
  readonly #easing = new Easing();
  /** Oldest first. */
  readonly #recent: { time: number; scene: Scene }[] = [];
  #lastGrowth = 0;
  #places: Places = new Map();
  #trackWidth = 0;
  #frame = 0;

  constructor(signal: AbortSignal, extras?: LaneExtras) {
    this.element.className = "picture";
    this.#sky.className = "sky";
    this.#extras = extras;
    const resizes = new ResizeObserver(() => this.redraw());
    resizes.observe(this.element);
    signal.addEventListener("abort", () => resizes.disconnect());
  }

  show(partition: Partition): Scene {
    const now = performance.now();
    const before = this.#recent.at(-1)?.scene;
    const scene = nextScene(before, partition);
    this.#recent.push({ time: now, scene });
    while ((this.#recent[1]?.time ?? now) < now - REMEMBERED_MS) this.#recent.shift();
    if (before && offsetsOf(before).join() !== offsetsOf(scene).join()) {
      this.#lastGrowth = now;
      if (!prefersStillness.matches && this.#trackWidth > 0) {
        const { from, span } = this.#fit(scene, now);
        const scale = new Scale(from, span, this.#trackWidth, this.#blocks);
        launchCopies(this.#sky, before, scene, this.#places, scale);
      }
    }
    this.redraw();
    return scene;
  }

  redraw(): void {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      const scene = this.#recent.at(-1)?.scene;
      if (!scene || !this.element.isConnected) return;
      const now = performance.now();
      render(this.element, this.#draw(scene, now));
      const isPlaying = now - this.#lastGrowth <= COMMIT_DELAY_MS;
      if (this.#measure(scene) || isPlaying || this.#easing.isMoving) this.redraw();
    });
  }

  get #blocks(): number {
    return clamp(Math.floor(this.#trackWidth / BLOCK_WIDTH), 12, 48);
  }

  #fit(scene: Scene, now: number): { from: number; span: number } {
    // Keeping the recent past in view makes a busy log slide by, where it would otherwise flicker.
    const marks = [...offsetsOf(scene), ...offsetsOf(this.#recent[0]?.scene ?? scene)];
    const starts = scene.lanes.flatMap(({ log }) => log?.start ?? []);
    const floor = starts.length > 0 ? Math.min(...starts) : 0;
    return this.#viewport.fit(marks, floor, this.#blocks, now);
  }

  #asOf(time: number): Scene | undefined {
    if (prefersStillness.matches) return undefined;
    return (this.#recent.filter((entry) => entry.time <= time).at(-1) ?? this.#recent[0])?.scene;
  }

  #draw(scene: Scene, now: number): Child {
    const easing = this.#easing;
    const { from, span } = this.#fit(scene, now);
    easing.startFrame(now, { instant: prefersStillness.matches || this.#trackWidth === 0 });
    const glide = (name: string, target: number) => easing.toward(name, target, span / 2000);
    const scale = new Scale(
      glide("from", from),
      glide("span", span),
      this.#trackWidth || 1,
      this.#blocks,
    );

    const copied = this.#asOf(now - COPY_DELAY_MS) ?? scene;
    const watermark = (this.#asOf(now - COMMIT_DELAY_MS) ?? scene).watermark;
    const movingWatermark = glide("watermark", watermark ?? 0);
    const across = percent(scale.x(movingWatermark) / scale.width);
    const line = watermark !== null && h("span.watermark-line", { style: { left: across } });
    const leaderEnd = laneOf(scene, scene.partition.leader)?.log?.end ?? null;
    const movingLeaderEnd = glide("leader", leaderEnd ?? 0);

    const growing = new Set<number>();
    const lanes = scene.lanes.map((latest) => {
      const { replica } = latest;
      const { log, divergesAt } = replica.leader
        ? latest
        : (laneOf(copied, replica.broker) ?? latest);
      if ((latest.log?.end ?? 0) > (log?.end ?? 0)) growing.add(replica.broker);
      const bar = log && {
        log,
        divergesAt,
        end: glide(`end ${replica.broker}`, log.end),
        watermark: movingWatermark,
        leaderEnd: replica.leader || leaderEnd === null ? 0 : movingLeaderEnd,
      };
      return this.#lane(latest, leaderEnd, [track(bar, scale), line]);
    });

    const [tone, words] = situation(scene);
    const isCurrent = scene.partition.high_watermark !== null;
    const flag = h(
      "span.watermark",
      { style: { left: across, translate: `-${across}` } },
      isCurrent ? "High watermark " : "Last watermark ",
      h("strong", count(scene.watermark)),
    );
    return [
      h(`p.situation.${tone}`, h("span.marker", icon(TONE_ICONS[tone])), h("span", words)),
      h(
        "div.lanes",
        { class: !isCurrent && "unsure" },
        h(
          "div.row.head",
          facts(scene.partition),
          h("div.track", line, flag),
          h("span.label", "Log end"),
        ),
        lanes,
        h("div.row.foot", h("div.track", axis(scale))),
        wires(scene, this.#places, growing),
        this.#sky,
      ),
      legend(scale.recordsPerBlock, { isSlowed: !prefersStillness.matches }),
    ];
  }

  #lane(lane: Lane, leaderEnd: number | null, bar: Child): Child {
    const { replica } = lane;
    const name = `Broker ${replica.broker}`;
    const kinds = [
      replica.leader && "leads",
      replica.in_sync && "in-sync",
      !replica.answering && "silent",
    ];
    return h(
      "div.row.lane",
      {
        key: replica.broker,
        role: "group",
        "aria-label": name,
        class: kinds.filter(Boolean).join(" "),
      },
      h(
        "div.who",
        h(
          "div.badges",
          h("strong", name),
          roleBadge(replica),
          this.#extras?.badge(replica) || troubleBadges(replica),
        ),
        this.#extras?.controls(replica),
      ),
      h("div.track", bar),
      logEnd(lane, leaderEnd),
    );
  }

  /** Reads the layout that the style sheet chose, and says whether that has changed. */
  #measure(scene: Scene): boolean {
    const before = JSON.stringify([this.#trackWidth, ...this.#places]);
    const origin = this.#sky.getBoundingClientRect();
    this.#places = new Map();
    for (const [index, element] of this.element.querySelectorAll(".lane").entries()) {
      const lane = element.getBoundingClientRect();
      const log = element.querySelector(".log")?.getBoundingClientRect() ?? lane;
      this.#trackWidth = Math.round(log.width);
      this.#places.set(scene.lanes[index]?.replica.broker ?? -1, {
        port: {
          x: Math.round(lane.x - origin.x),
          y: Math.round(lane.y + lane.height / 2 - origin.y),
        },
        log: { x: Math.round(log.x - origin.x), y: Math.round(log.y - origin.y) },
      });
    }
    return before !== JSON.stringify([this.#trackWidth, ...this.#places]);
  }
}

function offsetsOf({ lanes, watermark }: Scene): number[] {
  return [...lanes.flatMap(({ log }) => log?.end ?? []), watermark ?? []].flat();
}
