// The replies of docs/http-api.md. A figure is null when its broker does not answer.

export type Severity = "info" | "warning" | "critical";
export type BrokerState = "active" | "stopping" | "fenced";
export type PartitionState = "healthy" | "under_replicated" | "under_min_isr" | "offline";

export interface Traffic {
  time: number;
  bytes_in: number;
  bytes_out: number;
  records_in: number;
}

export interface Broker {
  id: number;
  address: string;
  rack: string | null;
  state: BrokerState;
  health: "healthy" | "on_probation" | "stalled";
  drained: boolean;
  retiring: boolean;
  answering: boolean;
  replicas: number;
  leaders: number;
  out_of_sync: number;
  bytes: number | null;
  disk_free: number | null;
  disk_capacity: number | null;
  traffic: Traffic | null;
}

export interface Operation {
  kind: "rebalance" | "decommission";
  broker: number | null;
  state: "running" | "finished" | "cancelled";
  moves: number;
  moves_done: number;
  moves_skipped: number;
  bytes: number | null;
  bytes_done: number | null;
  seconds_left: number | null;
  stuck: { topic: string; partition: number; reason: string }[];
}

export interface Cluster {
  id: string;
  time: number;
  lab: boolean;
  stale: boolean;
  health: "healthy" | "degraded" | "critical";
  summary: string;
  controllers: { active: number | null; voters: { id: number; caught_up: boolean | null }[] };
  topics: number;
  partitions: {
    total: number;
    under_replicated: number;
    at_min_isr: number;
    under_min_isr: number;
    offline: number;
    moving: number;
  };
  follower_lag: number | null;
  consumer_lag: number | null;
  brokers: Broker[];
  operation: Operation | null;
}

export interface Topic {
  name: string;
  internal: boolean;
  partitions: number;
  replication_factor: number;
  min_isr: number;
  unclean_election: boolean;
  bytes: number | null;
  records: number | null;
  under_replicated: number;
  under_min_isr: number;
  offline: number;
}

export interface PartitionSummary {
  topic: string;
  partition: number;
  state: PartitionState;
  leader: number | null;
  replicas: number[];
  isr: number[];
  min_isr: number;
  start: number | null;
  high_watermark: number | null;
  bytes: number | null;
}

export interface Epoch {
  epoch: number;
  start: number;
}

export interface Replica {
  broker: number;
  leader: boolean;
  in_sync: boolean;
  eligible: boolean;
  moving: "adding" | "removing" | null;
  broker_state: BrokerState | null;
  condition: "sound" | "damaged" | "full" | "offline" | null;
  answering: boolean;
  start: number | null;
  end: number | null;
  high_watermark: number | null;
  epochs: Epoch[] | null;
  lag_records: number | null;
  lag_ms: number | null;
}

export interface HistoryEvent {
  serial: number;
  time: number;
  topic: string;
  partition: number;
  cause: string;
  severity: Severity;
  what: string;
  why: string;
  old_leader: number | null;
  leader: number | null;
  leader_epoch: number;
  old_isr: number[];
  isr: number[];
  min_isr: number;
}

export interface Partition {
  topic: string;
  partition: number;
  time: number;
  stale: boolean;
  state: PartitionState;
  leader: number | null;
  leader_epoch: number;
  min_isr: number;
  unclean_election: boolean;
  high_watermark: number | null;
  stable_offset: number | null;
  open_transactions: number | null;
  replicas: Replica[];
  events: HistoryEvent[];
}

export interface Group {
  id: string;
  protocol: string | null;
  state: string | null;
  coordinator: number | null;
  lag: number | null;
}

export interface GroupOffset {
  topic: string;
  partition: number;
  committed: number | null;
  high_watermark: number | null;
  lag: number | null;
}

export interface TransactionPart {
  topic: string;
  partition: number;
  first_offset: number | null;
  high_watermark: number | null;
}

export interface Transaction {
  id: string | null;
  producer: number;
  state: "Ongoing" | "PrepareCommit" | "PrepareAbort" | "Hung" | "Unknown";
  age_ms: number;
  timeout_ms: number | null;
  coordinator: number | null;
  partition_count: number;
  partitions: TransactionPart[];
}

export interface Field {
  text?: string;
  hex?: string;
  size: number;
}

export interface StoredRecord {
  offset: number;
  timestamp: number | null;
  key: Field | null;
  value: Field | null;
  headers: { key: string; value: Field | null }[];
  transaction?: "committed" | "aborted" | "unstable";
}

export interface Records {
  start: number;
  high_watermark: number;
  next: number;
  records: StoredRecord[];
}

export interface Tolerance {
  without_loss: number;
  without_stopping_writes: number;
}

export interface Finding {
  check: string;
  severity: Severity;
  topic: string | null;
  problem: string;
  remedy: string | null;
}

export interface Diagnosis {
  topics: {
    name: string;
    replication_factor: number;
    min_isr: number;
    brokers: Tolerance;
    racks: Tolerance | null;
  }[];
  findings: Finding[];
}

export type Acks = "0" | "1" | "all";
export type Fault = "kill" | "stop" | "freeze" | "slow" | "resume" | "restart";
export type ProcessState = "running" | "slow" | "frozen" | "dead";

export interface Processes {
  brokers: { id: number; process: ProcessState }[];
}

export interface LabSettings {
  min_isr?: number;
  unclean_election?: boolean;
}

export interface ProduceReply {
  outcome: "acknowledged" | "sent" | "refused" | "unknown";
  leader: number | null;
  offset: number | null;
  count: number;
  error: string | null;
  message: string | null;
  millis: number;
}
