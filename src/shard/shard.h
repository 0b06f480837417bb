#pragma once

#include "security/quotas.h"
#include "shard/commit_watches.h"
#include "shard/feeder.h"
#include "shard/fetcher.h"
#include "shard/group_coordinators.h"
#include "shard/housekeeping.h"
#include "shard/inspector.h"
#include "shard/leadership.h"
#include "shard/queries.h"
#include "shard/repair_server.h"
#include "shard/replica_store.h"
#include "shard/transaction_server.h"
#include "shard/weak_writes.h"

namespace paceline {

// A shard's answer when the control loop takes its pulse.
struct ShardVitals {
  Duration disk_stalled_for{};
  std::vector<NodeId> unreachable_leaders;
};

// The partitions of one loop. It turns metadata into replicas, roles and replication streams. Every
// member but the constructor must be called on that loop.
class Shard {
 public:
  explicit Shard(const ShardContext::Setup& setup);

  Loop& loop() const { return context_.loop; }
  Disk& disk() const { return context_.disk; }
  const Image& image() const { return context_.image; }
  const Queries& queries() const { return queries_; }
  const Inspector& inspector() const { return inspector_; }
  BrokerTotals& totals() { return context_.totals; }
  WeakWrites& weak_writes() { return weak_writes_; }
  QuotaMeter& quota_meter() { return quota_meter_; }
  bool has_controller() const { return context_.has_controller; }
  void set_has_controller(bool has) { context_.has_controller = has; }
  void note_contact(NodeId broker, bool lost);

  // Whether a broker that the image shows as active seems to have died a moment ago.
  bool expects_failover() const;

  CommitWatches& watches() { return watches_; }
  GroupCoordinators& group_coordinators() { return group_coordinators_; }
  TransactionCoordinators& transaction_coordinators() { return transaction_coordinators_; }
  TransactionGate& transaction_gate() { return transaction_gate_; }
  TransactionServer& transaction_server() { return transaction_server_; }
  SettingLayers live_settings() const { return context_.live_settings(); }

  ShardVitals pulse();
  void on_directory_failed(const std::string& path) { store_.on_directory_failed(path); }

  // Recovers those of the logs that belong to this shard, and returns where they end.
  Result<PartitionOffsets> open_logs(const std::vector<LogLocation>& logs,
                                     const PartitionOffsets& high_watermarks);

  // The first update must already hold this process's registration.
  void apply(const ImageUpdate& update);

  void append(PartitionId partition, Append request, Callback<AppendResult> done);

  // A follower, a replica that needs repair, or a shard with enlistments and markers.
  void accept_peer(const Hello& hello, std::unique_ptr<Socket> socket);

  // Gives up every role and flushes every log. Metadata is still taken, for clients to be told.
  // It fails if some log could not be flushed.
  void stop(Callback<Result<PartitionOffsets>> done);

 private:
  bool owns(std::string_view topic, std::int32_t index) const;
  void accept_follower(const Hello& hello, std::unique_ptr<Socket> socket);
  void apply_settings(const ImageUpdate& update);
  Log::Settings settings_of(const Topic& topic);
  void apply_partition(PartitionId id, bool may_be_hidden = false);
  void follow(Replica& replica, const Topic& topic, NodeId leader);
  PartitionOffsets log_ends() const;

  ShardContext context_;
  ReplicaStore store_;
  const ReplicaTable& replicas_;
  std::map<Uuid, Log::Settings> topic_settings_;
  ClusterRecord cluster_defaults_;  // Behind those.

  // These observe replicas, so they come after them and are destroyed first.
  std::map<std::pair<NodeId, std::int32_t>, std::unique_ptr<Feeder>>
      feeders_;  // By follower and its shard.
  std::map<Fetcher::Source, Fetcher> fetchers_;
  CommitWatches watches_;
  RepairServer repairs_;
  GroupCoordinators group_coordinators_;

  Queries queries_;
  TransactionLinks transaction_links_;
  TransactionGate transaction_gate_;
  TransactionCoordinators transaction_coordinators_;
  TransactionServer transaction_server_;
  Inspector inspector_;
  WeakWrites weak_writes_;
  QuotaMeter quota_meter_;
  std::optional<Housekeeping>
      housekeeping_;  // Waits for metadata: retention needs the real settings.
  std::map<NodeId, Instant> contact_lost_;
  std::int64_t stream_serial_ = 0;
  bool stopped_ = false;
};

}  // namespace paceline
