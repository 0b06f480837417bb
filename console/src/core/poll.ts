import { ApiError, messageOf } from "../api/client";

/** The latest answer to a question that is asked again and again while the tab is visible. */
export class Poll<T> {
  value: T | null = null;
  /** Why the last attempt failed. `value` is then the last one known, if it still applies. */
  error: string | null = null;

  #round = 0;
  #timer = 0;
  readonly #ask: () => Promise<T>;
  readonly #pauseMs: number;
  readonly #signal: AbortSignal;
  readonly #changed: (fresh: T | null) => void;

  constructor(
    ask: () => Promise<T>,
    pauseMs: number,
    signal: AbortSignal,
    changed: (fresh: T | null) => void,
  ) {
    this.#ask = ask;
    this.#pauseMs = pauseMs;
    this.#signal = signal;
    this.#changed = changed;
    document.addEventListener("visibilitychange", () => document.hidden || this.refresh(), {
      signal,
    });
    void this.refresh();
  }

  /** Asks now. The answer to any earlier question that is still on its way is dropped. */
  async refresh(): Promise<void> {
    if (this.#signal.aborted) return;
    clearTimeout(this.#timer);
    const round = ++this.#round;
    const started = performance.now();
    const [outcome] = await Promise.allSettled([this.#ask()]);
    if (round !== this.#round || this.#signal.aborted) return;

    // A cluster that is slow to answer is asked less often.
    const pause = Math.max(this.#pauseMs, (performance.now() - started) / 2);
    this.#timer = setTimeout(() => document.hidden || this.refresh(), pause);

    if (outcome.status === "fulfilled") {
      this.value = outcome.value;
      this.error = null;
    } else {
      const status = outcome.reason instanceof ApiError ? outcome.reason.status : null;
      if (status !== null && status < 500) this.value = null;
      this.error = messageOf(outcome.reason);
    }
    this.#changed(this.error === null ? this.value : null);
  }
}
