#pragma once

#include "base/logger.h"
#include "config/node_settings.h"
#include "io/loop.h"
#include "metadata/image.h"
#include "replication/reports.h"
#include "storage/file_cache.h"

namespace paceline {

// On a replication stream. The leader's lag time may call for more.
inline constexpr Duration longest_keepalive_interval = 1s;

// What a shard has to say to the rest of the node. It is called on the shard's loop.
class ShardOutlet {
 public:
  virtual ~ShardOutlet() = default;
  virtual void send_to_controller(std::vector<IsrProposal> proposals,
                                  std::vector<LogReport> logs) = 0;

  // A stream from that broker has just broken, or works again. Every shard is told.
  virtual void note_contact(NodeId broker, bool lost) = 0;

  // The disk can no longer be trusted, so the node must stop and leave its replicas to take over.
  virtual void fail(const Error& reason) = 0;
};

// What the parts of one shard share.
class ShardContext {
 public:
  struct Setup {
    Loop& loop;
    Disk& disk;
    Logger& logger;
    const NodeSettings& settings;
    ShardOutlet& outlet;
    std::size_t index;
    std::size_t count;
    std::size_t open_file_budget;
  };
  explicit ShardContext(const Setup& setup);

  Loop& loop;
  Disk& disk;
  Logger& logger;
  const NodeSettings& settings;
  const NodeId self;
  const std::size_t index;
  const std::size_t count;
  const Duration lag_limit;
  FileCache files;
  Image image;  // Empty until this process is registered.
  bool has_controller = true;

  BrokerEpoch broker_epoch() const { return image.find_broker(self)->epoch; }

  // Gathered until the end of the turn.
  void propose(IsrProposal proposal);
  void report(const LogReport& report);

  void note_contact(NodeId broker, bool lost) { outlet_.note_contact(broker, lost); }
  void fail(const Error& reason);

  // A few megabytes of requests can hold minutes of decompression. Past this turn's share,
  // compressed batches are sent back to be retried, so that everyone else is still served.
  bool may_decompress() const;
  void note_decompressed(std::size_t bytes);

  // At most one line every few seconds, since a full disk fails every write.
  void complain(std::string_view partition, const Error& error);

 private:
  ShardOutlet& outlet_;
  std::vector<IsrProposal> proposals_;
  std::vector<LogReport> reports_;
  EndOfTurn send_soon_;
  std::optional<Instant> last_complaint_;
  std::size_t decompressed_ = 0;
  EndOfTurn forget_decompressed_;
};

}  // namespace paceline
