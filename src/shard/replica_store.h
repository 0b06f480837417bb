#pragma once

#include "shard/cleaner.h"
#include "shard/mender.h"
#include "shard/producer_budget.h"
#include "shard/scrubber.h"
#include "storage/data_directories.h"

namespace paceline {

// Opens, closes and deletes a shard's logs, and sets its helpers to those that are in trouble.
class ReplicaStore final : public ReplicaOwner {
 public:
  // `try_again` is given a closed partition when it is time for another `find_or_open`.
  ReplicaStore(ShardContext& context, std::function<void(PartitionId)> try_again);

  const ReplicaTable& table() const { return replicas_; }
  bool has_closed_logs() const { return !closed_.empty(); }

  // At the start. It fails only for a cause that an operator must remove.
  Result<> recover(const LogLocation& location, Log::Settings settings, Offset high_watermark);

  // Once there is metadata, and no more after a stop.
  void begin_upkeep();
  void end_upkeep();

  // Null while the log is closed. `may_be_hidden` says that a log which we do not have could be in
  // a directory that failed before it was read.
  Replica* find_or_open(const PartitionRecord& record, const Topic& topic, Log::Settings settings,
                        bool may_be_hidden);

  void remove_if_unassigned(PartitionId id);
  void remove_unassigned();
  void on_settings_changed() {
    if (cleaner_) cleaner_->on_settings_changed();
  }
  void on_directory_failed(const std::string& path);

  void close(Replica& replica, const Error& reason, std::optional<Offset> cut_at) override;
  void close_now(Replica& replica, const Error& reason) override;

 private:
  struct Closed {
    std::optional<LogLocation> location;
    Offset high_watermark{};
    std::optional<Offset> cut_at;
    Instant next_try;
  };
  struct Failures {
    int count = 0;
    Instant latest;
  };

  void on_suspicion(Replica& replica) override;
  void on_holes(Replica& replica) override;
  void on_disk_full() override { look_for_room_.arm_within(500ms); }
  void on_producers_added(std::size_t count) override { producers_.note_added(count); }

  std::optional<LogLocation> place(const Topic& topic, PartitionId id) const;
  std::optional<LogLocation> place_arrival(const Topic& topic, PartitionId id);
  Result<Replica*> open(const Closed& closed, Log::Settings settings);
  Replica& adopt(std::unique_ptr<Log> log, Offset high_watermark);
  void note_failure(const LogLocation& location, const Error& reason);
  void close_doomed();
  void put_away(PartitionId id, std::optional<Offset> cut_at);
  Instant schedule_next_try(PartitionId id);
  void retry_closed();
  void retire(const LogLocation& location);
  void look_for_room();

  ShardContext& context_;
  std::function<void(PartitionId)> try_again_;
  FlushQueue flushes_;
  ReplicaTable replicas_;
  std::map<PartitionId, Closed> closed_;
  std::map<PartitionId, Failures> failures_;
  std::map<PartitionId, std::optional<Offset>> doomed_;

  ProducerBudget producers_;
  std::optional<Scrubber> scrubber_;
  std::optional<Mender> mender_;
  std::optional<Cleaner> cleaner_;
  EndOfTurn close_soon_;
  Timer retry_closed_;
  Timer look_for_room_;
};

}  // namespace paceline
