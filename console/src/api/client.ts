import { type Query, withQuery } from "../core/query";
import type * as reply from "./types";

// Longer than the slowest reply, which is the lab's produce.
const PATIENCE_MS = 20_000;

export class ApiError extends Error {
  /** Null when there was no reply. */
  readonly status: number | null;

  constructor(message: string, status: number | null) {
    super(message);
    this.status = status;
  }
}

async function request<T>(path: string, init: RequestInit = {}): Promise<T> {
  let response: Response;
  try {
    response = await fetch(`/api/${path}`, { ...init, signal: AbortSignal.timeout(PATIENCE_MS) });
  } catch {
    throw new ApiError(`${location.host} does not answer`, null);
  }
  const body = await response.json().catch(() => null);
  if (response.ok && body !== null) return body;
  const fallback = `${location.host} gave an unreadable reply with status ${response.status}`;
  throw new ApiError(body?.error ?? fallback, response.status);
}

function get<T>(path: string): (query?: Query) => Promise<T> {
  return (query = {}) => request(withQuery(path, query), { cache: "no-store" });
}

function post<Body, T>(path: string): (body: Body) => Promise<T> {
  const headers = { "Content-Type": "application/json" };
  return (body) => request(path, { method: "POST", headers, body: JSON.stringify(body) });
}

type Paged<T> = T & { total: number };

export const api = {
  cluster: get<reply.Cluster>("cluster"),
  topics: get<Paged<{ topics: reply.Topic[] }>>("topics"),
  partitions: get<Paged<{ partitions: reply.PartitionSummary[] }>>("partitions"),
  partition: get<reply.Partition>("partition"),
  history: get<Paged<{ events: reply.HistoryEvent[] }>>("history"),
  groups: get<Paged<{ groups: reply.Group[] }>>("groups"),
  group: get<Paged<reply.Group & { offsets: reply.GroupOffset[] }>>("group"),
  transactions: get<Paged<{ transactions: reply.Transaction[] }>>("transactions"),
  records: get<reply.Records>("records"),
  doctor: get<reply.Diagnosis>("doctor"),
};

export const labApi = {
  processes: get<reply.Processes>("lab"),
  fault: post<{ broker: number; action: reply.Fault }, reply.Processes>("lab/fault"),
  topic: post<{ topic: string }, object>("lab/topic"),
  settings: post<{ topic: string } & reply.LabSettings, object>("lab/settings"),
  produce: post<
    { topic: string; partition: number; acks: reply.Acks; count: number },
    reply.ProduceReply
  >("lab/produce"),
};

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
