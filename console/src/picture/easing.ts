const HALF_LIFE_MS = 55;

/** Named numbers that glide towards their targets, a frame at a time. */
export class Easing {
  isMoving = false;
  readonly #values = new Map<string, number>();
  #lastFrame = 0;
  #share = 1;

  startFrame(now: number, { instant }: { instant: boolean }): void {
    // After a rest, the time since the last frame says nothing about this movement.
    const elapsed = this.isMoving ? now - this.#lastFrame : 16;
    this.#share = instant ? 1 : 1 - 0.5 ** (elapsed / HALF_LIFE_MS);
    this.#lastFrame = now;
    this.isMoving = false;
  }

  /** Call it once a frame for each name. It snaps to the target when within `closeEnough`. */
  toward(name: string, target: number, closeEnough: number): number {
    const old = this.#values.get(name) ?? target;
    const eased = old + (target - old) * this.#share;
    const value = Math.abs(target - eased) <= closeEnough ? target : eased;
    this.#values.set(name, value);
    this.isMoving ||= value !== target;
    return value;
  }
}
