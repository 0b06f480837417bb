#pragma once

#include "shard/log_keeper.h"

namespace paceline {

class Leadership;
class Replica;

enum class ReplicaEvent : std::uint8_t {
  appended,
  committed,  // The high watermark rose.
  flushed,
  // A new leader epoch, or the end of the replica. The observer has been removed, and must not
  // touch the replica again.
  role_ended,
};

class ReplicaObserver {
 public:
  virtual ~ReplicaObserver() = default;

  // It may not add or remove observers.
  virtual void on_replica_event(ReplicaEvent event) = 0;
};

// One partition on this broker: its log, its high watermark, and the role that the metadata gives
// it.
class Replica {
 public:
  Replica(ShardContext& context, FlushQueue& flushes, std::unique_ptr<Log> log,
          Offset high_watermark);
  ~Replica();

  PartitionId id() const { return log_->location().id; }
  std::string name() const { return fmt::format("{}-{}", log_->location().topic, id().index); }
  Log& log() const { return *log_; }
  LogKeeper& keeper() { return keeper_; }
  Offset high_watermark() const { return high_watermark_; }

  // Below every real epoch until the metadata has arrived, and after `resign`.
  LeaderEpoch leader_epoch() const { return leader_epoch_; }
  Leadership* leadership() const { return leadership_.get(); }

  // Returns whether that began a new role.
  bool apply(const PartitionRecord& record);
  void apply(Log::Settings settings);
  void resign();

  // Writes what has been staged in the log.
  Result<> write_staged();

  void raise_high_watermark(Offset offset);

  // Does what a leader's verdict says. Only a follower may.
  Result<> correct(const LeaderUpdate::Verdict& verdict);

  // From the hot tail at once, or else later from the pool. If the role ends first, that is an
  // error.
  void read(const ReadBounds& bounds, Callback<Result<LogSlice>> done);

  void add_observer(ReplicaObserver& observer) { observers_.push_back(&observer); }
  void remove_observer(ReplicaObserver& observer) { std::erase(observers_, &observer); }

  // Expires when the role ends.
  std::weak_ptr<const void> role() const { return role_.watch(); }

 private:
  void notify(ReplicaEvent event);
  void on_log_progress(ReplicaEvent event);

  ShardContext& context_;
  std::unique_ptr<Log> log_;
  LogKeeper keeper_;
  Offset high_watermark_;  // Within [log start, log end].
  LeaderEpoch leader_epoch_{-1};
  std::unique_ptr<Leadership> leadership_;
  std::vector<ReplicaObserver*> observers_;
  Lifetime role_;
};

}  // namespace paceline
