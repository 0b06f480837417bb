#pragma once

#include <set>

#include "shard/commit_watches.h"
#include "shard/feeder.h"
#include "shard/fetcher.h"
#include "shard/housekeeping.h"
#include "shard/leadership.h"
#include "shard/queries.h"
#include "storage/data_directories.h"

namespace paceline {

// The partitions of one loop. It turns metadata into replicas, roles and replication streams. Every
// member but the constructor must be called on that loop.
class Shard {
 public:
  explicit Shard(const ShardContext::Setup& setup);

  Loop& loop() const { return context_.loop; }
  const Image& image() const { return context_.image; }
  const Queries& queries() const { return queries_; }
  bool has_controller() const { return context_.has_controller; }
  void set_has_controller(bool has) { context_.has_controller = has; }
  void note_contact(NodeId broker, bool lost);

  // Whether a broker that the image shows as active seems to have died a moment ago.
  bool expects_failover() const;

  CommitWatches& watches() { return watches_; }

  // Recovers those of the logs that belong to this shard, and returns where they end.
  Result<PartitionOffsets> open_logs(const std::vector<LogLocation>& logs,
                                     const PartitionOffsets& high_watermarks);

  // The first update must already hold this process's registration.
  void apply(const ImageUpdate& update);

  void append(PartitionId partition, Append request, Callback<AppendResult> done);

  void accept_follower(const Hello& hello, std::unique_ptr<Socket> socket);

  // Gives up every role and flushes every log. Metadata is still taken, for clients to be told.
  void stop(Callback<PartitionOffsets> done);

 private:
  bool owns(std::string_view topic, std::int32_t index) const;
  void remove_unassigned();
  void remove(Replica& replica);
  void apply_settings(const ImageUpdate& update);
  Log::Settings settings_of(const Topic& topic);
  void apply_partition(PartitionId id);
  Replica* create(const Topic& topic, PartitionId id);
  void follow(Replica& replica, const Topic& topic, NodeId leader);
  PartitionOffsets log_ends() const;

  ShardContext context_;
  FlushQueue flushes_;
  ReplicaTable replicas_;
  std::map<Uuid, Log::Settings> topic_settings_;
  std::pair<std::vector<Property>, std::vector<Property>> cluster_defaults_;  // Behind those.
  std::set<PartitionId> uncreated_;  // Their logs could not be created, and are tried again.
  Timer retry_creation_;

  // These observe replicas, so they come after them and are destroyed first.
  std::map<std::pair<NodeId, std::int32_t>, std::unique_ptr<Feeder>>
      feeders_;  // By follower and its shard.
  std::map<Fetcher::Source, Fetcher> fetchers_;
  CommitWatches watches_;

  Queries queries_;
  std::optional<Housekeeping>
      housekeeping_;  // Waits for metadata: retention needs the real settings.
  std::map<NodeId, Instant> contact_lost_;
  std::int64_t stream_serial_ = 0;
  bool stopped_ = false;
};

}  // namespace paceline
