#pragma once

#include <deque>

#include "base/logger.h"
#include "config/node_settings.h"
#include "inspection/latencies.h"
#include "metadata/image.h"
#include "metadata/throttles.h"
#include "replication/refused_starts.h"
#include "replication/reports.h"
#include "shard/catch_up_pacer.h"
#include "shard/log_directory.h"
#include "storage/file_cache.h"
#include "transport/node_security.h"

namespace paceline {

// On a replication stream. The leader's lag time may call for more.
inline constexpr Duration longest_keepalive_interval = 1s;

// How often the control loop takes each shard's pulse.
inline Duration pulse_interval(const NodeSettings& settings) {
  return std::min<Duration>(settings.handover_timeout() / 2, 500ms);
}

class Shard;

// What a shard has to say to the rest of the node. It is called on the shard's loop.
class ShardOutlet {
 public:
  virtual ~ShardOutlet() = default;
  virtual void send_to_controller(Reports reports) = 0;

  // A stream from that broker has just broken, or works again. Every shard is told.
  virtual void note_contact(NodeId broker, bool lost) = 0;

  // That disk can no longer be trusted. Every shard is told, unless the node stops for it.
  virtual void fail_directory(const std::string& path, const Error& reason) = 0;
  // Runs `task` in a later turn of that shard's loop, in the order sent.
  virtual void post_to_shard(std::size_t index, Callback<Shard*> task) = 0;
};

// What the parts of one shard share.
class ShardContext {
 public:
  struct Setup {
    Loop& loop;
    Disk& disk;
    Logger& logger;
    const NodeSettings& settings;
    const NodeSecurity& security;
    ShardOutlet& outlet;
    std::size_t index;
    std::size_t count;
    std::size_t open_file_budget;
    std::uint64_t random_seed;
  };
  explicit ShardContext(const Setup& setup);

  Loop& loop;
  Disk& disk;
  Logger& logger;
  const NodeSettings& settings;
  const NodeSecurity& security;
  const NodeId self;
  const std::size_t index;
  const std::size_t count;
  const Duration lag_limit;
  const Duration handover_timeout;
  const std::size_t most_producers;
  AttentiveClock attentive;
  std::deque<LogDirectory> directories;  // In the order of log.dirs.
  FileCache files;
  Image image;  // Empty until this process is registered.
  bool has_controller = true;
  CommitTraffic traffic;
  BrokerTotals totals;
  RefusedStarts refused_starts;
  Throttles throttles;

  BrokerEpoch broker_epoch() const { return image.find_broker(self)->epoch; }
  SettingLayers live_settings() const { return image.broker_layers(self, settings.file.effective); }
  LogDirectory& directory_at(const std::string& path);

  // Gathered until the end of the turn.
  void propose(IsrProposal proposal);
  void report(const LogReport& report);
  void report(const ConditionReport& report);

  void note_contact(NodeId broker, bool lost) { outlet_.note_contact(broker, lost); }
  void fail_directory(LogDirectory& directory, const Error& reason);
  void post_to_shard(std::size_t target, Callback<Shard*> task) {
    outlet_.post_to_shard(target, std::move(task));
  }
  void close_in_pool(std::vector<std::shared_ptr<File>> unlinked) const;

  // A few megabytes of requests can hold minutes of decompression. Past this turn's share,
  // compressed batches are sent back to be retried, so that everyone else is still served.
  bool may_decompress() const;
  void note_decompressed(std::size_t bytes);

  // At most one line every few seconds, since a full disk fails every write.
  void complain(std::string_view partition, const Error& error);

 private:
  ShardOutlet& outlet_;
  Reports reports_;
  EndOfTurn send_soon_;
  std::optional<Instant> last_complaint_;
  std::size_t decompressed_ = 0;
  EndOfTurn forget_decompressed_;
};

}  // namespace paceline
