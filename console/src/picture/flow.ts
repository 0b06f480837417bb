import { type Child, h } from "../core/dom";
import { laneOf, type Scene } from "./scene";
import { BLOCK_HEIGHT } from "./track";
import type { Scale } from "./viewport";

export const FLIGHT_MS = 450;
const MOST_IN_FLIGHT = 8;

/** Where a lane's parts are, in pixels from the corner of the lanes. */
export interface Place {
  port: { x: number; y: number };
  log: { x: number; y: number };
}

export type Places = Map<number, Place>;

/** An arrow from the leader to each follower, which moves while the follower's log grows. */
export function wires(scene: Scene, places: Places, growing: Set<number>): Child {
  const leader = laneOf(scene, scene.partition.leader)?.replica;
  const source = leader && places.get(leader.broker)?.port;
  // The arrows share a trunk, on which a live one must cover a cut one.
  const cutFirst = scene.lanes
    .map(({ replica }) => replica)
    .sort((a, b) => Number(a.answering) - Number(b.answering));
  const arrows = cutFirst.map((replica) => {
    const target = places.get(replica.broker)?.port;
    if (!source || !target || replica.leader) return null;
    const trunk = source.x * 0.45;
    const bend = Math.sign(target.y - source.y) * trunk * 0.7;
    const corner = trunk + Math.abs(bend);
    const isCut = !replica.answering || !leader.answering;
    return h(
      "g.wire",
      { key: replica.broker, class: isCut ? "cut" : growing.has(replica.broker) && "flowing" },
      h("path.run", {
        d:
          `M${source.x} ${source.y}H${corner}Q${trunk} ${source.y} ${trunk} ${source.y + bend}` +
          `V${target.y - bend}Q${trunk} ${target.y} ${corner} ${target.y}H${target.x - 3}`,
      }),
      h("path", { d: `M${target.x - 7} ${target.y - 4}l4 4-4 4` }),
    );
  });
  return h(
    "svg.wires",
    { "aria-hidden": true },
    arrows,
    source && h("circle", { cx: source.x, cy: source.y, r: 4 }),
  );
}

/** Sends a copy of each block that a follower has gained from the leader's log to its own. */
export function launchCopies(
  sky: Element,
  before: Scene,
  after: Scene,
  places: Places,
  scale: Scale,
): void {
  const source = places.get(after.partition.leader ?? -1)?.log;
  const step = scale.recordsPerBlock;
  for (const { replica, log } of after.lanes) {
    const target = places.get(replica.broker)?.log;
    const old = laneOf(before, replica.broker)?.log;
    if (!source || !target || !log || !old || replica.leader || log.end <= old.end) continue;
    const gained = scale
      .multiples(step)
      .filter((first) => first + step > old.end && first < log.end);
    for (const [index, first] of gained.slice(-MOST_IN_FLIGHT).entries()) {
      const copy = sky.appendChild(document.createElement("span"));
      copy.style.width = `${scale.x(first + step) - scale.x(first) - 3}px`;
      copy.style.height = `${BLOCK_HEIGHT}px`;
      const at = (y: number) => `${source.x + scale.x(first) + 1.5}px ${y}px`;
      const flight = copy.animate(
        [
          { translate: at(source.y), opacity: 0 },
          { opacity: 0.9, offset: 0.25 },
          { opacity: 0.9, offset: 0.85 },
          { translate: at(target.y), opacity: 0 },
        ],
        { duration: FLIGHT_MS, delay: 80 + index * 18, easing: "ease-in-out", fill: "both" },
      );
      flight.onfinish = flight.oncancel = () => copy.remove();
    }
  }
}
