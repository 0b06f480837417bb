#pragma once

#include "shard/log_keeper.h"

namespace paceline {

class Leadership;
class Replica;

enum class ReplicaEvent : std::uint8_t {
  appended,
  committed,  // The high watermark rose, or the stable end did.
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

class ReplicaOwner {
 public:
  virtual ~ReplicaOwner() = default;

  // Takes the replica offline at the end of the turn. If it is opened again, it first loses its
  // records from `cut_at` on.
  virtual void close(Replica& replica, const Error& reason, std::optional<Offset> cut_at) = 0;

  // For a log that must not be touched again. It destroys the replica.
  virtual void close_now(Replica& replica, const Error& reason) = 0;

  virtual void on_suspicion(Replica& replica) = 0;  // It has a segment to be surveyed.
  virtual void on_holes(Replica& replica) = 0;
  virtual void on_disk_full() = 0;
  virtual void on_producers_added(std::size_t count) = 0;
};

// One partition on this broker: its log, its high watermark, and the role that the metadata gives
// it.
class Replica {
 public:
  Replica(ShardContext& context, ReplicaOwner& owner, FlushQueue& flushes, std::unique_ptr<Log> log,
          Offset high_watermark);
  ~Replica();

  PartitionId id() const { return log_->location().id; }
  std::string name() const { return fmt::format("{}-{}", log_->location().topic, id().index); }
  Log& log() const { return *log_; }
  LogKeeper& keeper() { return keeper_; }
  LogDirectory& directory() const { return directory_; }
  ReplicaCondition condition() const { return condition_; }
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

  // Does what a leader's verdict says. Only a follower may. After a failure, close it at once.
  Result<> correct(const LeaderUpdate::Verdict& verdict);

  // Empties the log of a follower that has missed tombstones. After a failure, close it at once.
  Result<> start_over();

  // Mends what an unclean election may have left, before the replica leads. The same goes for a
  // failure.
  Result<> prepare_to_lead(const PartitionRecord& record);

  // From the hot tail at once, or else later from the pool. If the role ends first, that is an
  // error.
  void read(const ReadBounds& bounds, Callback<Result<LogSlice>> done);

  // Anything that the log or a job of its has failed with, but for damage.
  void on_log_error(const Error& error);

  // A read from that offset has failed.
  void on_read_error(Offset offset, const Error& error);

  void suspect_damage(Offset offset);
  void suspect_index(Offset offset);
  void finish_survey(const Survey& survey);

  // Returns the offset up to which the hole has been filled.
  Offset fill_hole(Offset offset, const Bytes& records);

  // Returns how many have been evicted since the last call.
  std::uint64_t evict_producers_down_to(std::size_t count);

  // Its disk is no longer full.
  void on_room();

  void add_observer(ReplicaObserver& observer) { observers_.push_back(&observer); }
  void remove_observer(ReplicaObserver& observer) { std::erase(observers_, &observer); }

  // Expires when the role ends.
  std::weak_ptr<const void> role() const { return role_.watch(); }

 private:
  void notify(ReplicaEvent event);
  void on_log_progress(ReplicaEvent event);
  void review_condition();
  void review_transactions();
  void catch_up_transactions();
  void on_log_cut();
  bool may_be_elected() const;
  void warn_of_loss_from(Offset offset);
  Result<> copy_again(std::string_view reason);

  ShardContext& context_;
  ReplicaOwner& owner_;
  std::unique_ptr<Log> log_;
  LogDirectory& directory_;
  LogKeeper keeper_;
  bool lacks_room_ = false;
  ReplicaCondition condition_;
  std::size_t producers_ = 0;  // As last told to the owner.
  Offset high_watermark_;      // Within [log start, log end].
  LeaderEpoch leader_epoch_{-1};
  std::unique_ptr<Leadership> leadership_;
  std::vector<ReplicaObserver*> observers_;
  Timer catch_up_;
  Lifetime role_;
};

}  // namespace paceline
