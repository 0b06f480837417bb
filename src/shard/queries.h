#pragma once

#include "shard/replica_table.h"

// What clients may ask of a partition's leader. They see only what is committed.

namespace paceline {

struct Addressee {
  PartitionId partition;
  std::optional<LeaderEpoch> leader_epoch;  // As the client believes it to be.
};

struct ReadQuery {
  Addressee to;
  Offset offset;
  std::size_t max_bytes;
  bool only_stable = false;  // As for read_committed.
  bool follower_may_serve = false;
  // To which a leader sends the client, if that has the offset.
  std::optional<NodeId> nearer_replica;
};

struct ReadAnswer {
  ErrorCode error = ErrorCode::none;
  std::optional<Offset> high_watermark;
  std::optional<Offset> stable_end;
  std::optional<Offset> log_start;
  LeaderEpoch leader_epoch{};
  Payload records;
  // Among those records, if only stable ones were asked for.
  std::vector<AbortedTransaction> aborted;
  bool stopped_early = false;  // At a limit or a segment's end, so waiting would bring no more.
  std::optional<NodeId> nearer_replica;
};

struct OffsetQuery {
  enum class Kind : std::uint8_t { latest, earliest, at_time, max_timestamp, none_tiered };
  Addressee to;
  Kind kind;
  Timestamp time{};
  bool only_stable = false;
};

struct OffsetAnswer {
  ErrorCode error = ErrorCode::none;
  std::optional<Offset> offset;
  std::optional<Timestamp> timestamp;
  std::optional<LeaderEpoch> leader_epoch;
};

struct EpochQuery {
  Addressee to;
  std::optional<LeaderEpoch> epoch;
};

struct StoredReplica {
  PartitionId partition;
  std::string directory;
  std::uint64_t size;
};

struct PartitionProducers {
  std::vector<ProducerEntry> producers;
  std::map<ProducerId, OpenTransaction> open;
};

struct DiskUse {
  std::vector<StoredReplica> replicas;
  std::vector<std::string> failed_directories;
};

class Queries {
 public:
  Queries(ShardContext& context, const ReplicaTable& replicas)
      : context_(context), replicas_(replicas) {}

  std::expected<Replica*, ErrorCode> find_leader(const Addressee& to) const;

  // In order, until `max_bytes` are used. The first batch comes whole whatever its size.
  void read(const std::vector<ReadQuery>& queries, std::size_t max_bytes,
            Callback<std::vector<ReadAnswer>> done) const;

  void find_offset(const OffsetQuery& query, Callback<OffsetAnswer> done) const;
  OffsetAnswer find_epoch_end(const EpochQuery& query) const;

  // For DeleteRecords, where -1 stands for the high watermark.
  OffsetAnswer check_new_start(PartitionId partition, Offset wanted) const;

  std::expected<PartitionProducers, ErrorCode> list_producers(PartitionId partition) const;
  DiskUse measure_disk_use() const;

 private:
  std::expected<Replica*, ErrorCode> find_source(const ReadQuery& query) const;
  void search_by_time(Replica& replica, const OffsetQuery& query, Callback<OffsetAnswer> done,
                      Offset from = {}) const;

  ShardContext& context_;
  const ReplicaTable& replicas_;
};

}  // namespace paceline
