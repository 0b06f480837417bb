import type { Cluster } from "../api/types";
import type { Child } from "./dom";
import { Poll } from "./poll";
import { type Query, withQuery } from "./query";
import type { Samples } from "./samples";

/** Sets a page up, and returns what draws it. */
export type Page = (visit: Visit) => () => Child;

/** What outlives any one page. */
export interface Shared {
  cluster: Poll<Cluster>;
  samples: Samples;
  redraw(): void;
}

export class Address {
  readonly path: string;
  readonly params: URLSearchParams;

  constructor(hash: string) {
    const [path, ...query] = hash.replace(/^#/, "").split("?");
    this.path = path || "/";
    this.params = new URLSearchParams(query.join("?"));
  }

  /** Whether only a search or a position differs, so that the page can carry on. */
  hasSubjectOf(other: Address): boolean {
    const same = (name: string) => this.params.get(name) === other.params.get(name);
    return this.path === other.path && ["topic", "partition", "id"].every(same);
  }
}

/** One stay on a page. Its polls end with it. */
export class Visit {
  readonly shared: Shared;
  #address: Address;
  readonly #polls: { refresh(): void }[] = [];
  readonly #end = new AbortController();

  constructor(shared: Shared, address: Address) {
    this.shared = shared;
    this.#address = address;
  }

  get address(): Address {
    return this.#address;
  }

  get signal(): AbortSignal {
    return this.#end.signal;
  }

  text(name: string): string {
    return this.#address.params.get(name) ?? "";
  }

  /** Null unless it is a whole number. */
  number(name: string): number | null {
    return /^\d{1,15}$/.test(this.text(name)) ? Number(this.text(name)) : null;
  }

  poll<T>(ask: () => Promise<T>, pauseMs: number, answered?: (value: T) => void): Poll<T> {
    const poll = new Poll(ask, pauseMs, this.signal, (fresh) => {
      if (fresh !== null) answered?.(fresh);
      this.shared.redraw();
    });
    this.#polls.push(poll);
    return poll;
  }

  /** This page's address with some parameters changed. */
  link(changes: Query): string {
    const { path, params } = this.#address;
    return withQuery(`#${path}`, { ...Object.fromEntries(params), ...changes });
  }

  /** Changes parameters without adding to the browser's history, as while the user types. */
  amend(changes: Query): void {
    history.replaceState(null, "", this.link(changes));
    this.moveTo(new Address(location.hash));
  }

  moveTo(address: Address): void {
    this.#address = address;
    for (const poll of this.#polls) poll.refresh();
    this.shared.redraw();
  }

  end(): void {
    this.#end.abort();
  }
}
