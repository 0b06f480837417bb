import type { Cluster, Traffic } from "../api/types";

const KEPT_MS = 5 * 60_000;

/** Per second. */
export type Rates = Omit<Traffic, "time">;

export interface Sample {
  time: number;
  rates: Rates | null;
  followerLag: number | null;
  consumerLag: number | null;
}

/** The last few minutes of the cluster, as this tab saw them. The server keeps only totals. */
export class Samples {
  readonly all: Sample[] = [];
  #brokers = new Map<number, { totals: Traffic; rates: Rates | null }>();

  ratesOf(broker: number): Rates | null {
    return this.#brokers.get(broker)?.rates ?? null;
  }

  add(cluster: Cluster, time: number): void {
    const before = this.#brokers;
    this.#brokers = new Map();
    for (const { id, traffic } of cluster.brokers) {
      if (!traffic) continue;
      const old = before.get(id);
      // The server may repeat a reading that it has just taken for someone else.
      const isRepeat = old?.totals.time === traffic.time;
      const rates = old ? ratesBetween(old.totals, traffic) : null;
      this.#brokers.set(id, old && isRepeat ? old : { totals: traffic, rates });
    }
    const known = [...this.#brokers.values()].flatMap(({ rates }) => rates ?? []);
    this.all.push({
      time,
      rates: known.length > 0 ? combine((name) => known.reduce((n, r) => n + r[name], 0)) : null,
      followerLag: cluster.follower_lag,
      consumerLag: cluster.consumer_lag,
    });
    while ((this.all[0]?.time ?? time) < time - KEPT_MS) this.all.shift();
  }
}

function combine(figure: (name: keyof Rates) => number): Rates {
  return {
    bytes_in: figure("bytes_in"),
    bytes_out: figure("bytes_out"),
    records_in: figure("records_in"),
  };
}

/** Null across a restart, which sets a broker's totals back to zero. */
function ratesBetween(old: Traffic, now: Traffic): Rates | null {
  const seconds = (now.time - old.time) / 1000;
  const rates = combine((name) => (now[name] - old[name]) / seconds);
  return seconds > 0 && Object.values(rates).every((rate) => rate >= 0) ? rates : null;
}
