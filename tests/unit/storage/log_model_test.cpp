#include "tests/unit/storage/log_fixture.h"
#include "tests/unit/storage/log_history.h"

namespace paceline {
namespace {

// Does random things to a log, and the same to a vector of batches.
class LogModel : LogOnDisk {
 public:
  explicit LogModel(std::uint64_t seed) : LogOnDisk(seed), random_(seed) {
    // Only the larger size is worth an index file.
    settings->batch_rules.segment_size = random_.one_in(2) ? 4 * kib : 100 * kib;
    settings->retention_bytes = random_.below(4 * settings->batch_rules.segment_size);
  }

  void step() {
    const int roll = random_.between(0, 99);
    if (roll < 45) return write();
    if (roll < 58) return flush_log();
    if (roll < 66) return commit();
    if (roll < 74) return expire();
    if (roll < 80) return log->cool();
    if (roll < 88) return truncate();
    if (roll < 93) return kill();
    if (roll < 99) return lose_power();
    restart();
  }

  void check() {
    ASSERT_EQ(log->end(), history_.end());
    if (log->start() == log->end()) return;
    check_read();
    check_time_lookup();
    check_derived_state();
  }

 private:
  Offset offset_between(Offset low, Offset high) { return low + random_.between(0L, high - low); }
  Offset boundary_at_or_below(Offset offset) const {
    return offset == history_.end() ? offset : history_.from(offset).front().header.base_offset;
  }

  void write() {
    if (random_.one_in(8)) epoch = successor(epoch);
    for (int count = random_.between(1, 4); count > 0; --count) {
      std::vector<std::int64_t> times(random_.between(1, 3));
      for (std::int64_t& time : times) time = raw(log->end()) + random_.between(0, 20);
      const std::size_t size = random_.below(settings->batch_rules.segment_size / 16);
      Batch batch = batch_of(times, std::string(size, random_.between('a', 'z')),
                             {.producer = ProducerId{random_.between(-1, 2)},
                              .producer_epoch = static_cast<ProducerEpoch>(raw(epoch) / 4),
                              .base_sequence = random_.between(0, 1000)});
      batch.place(log->end(), epoch);
      log->stage(history_.batches.emplace_back(batch), now);
    }
    must(log->write_staged(now));
  }
  void flush_log() {
    finish(log->begin_flush(random_.one_in(2)));
    ASSERT_EQ(log->progress().flushed_end, log->end());
  }
  void commit() {
    committed_ = boundary_at_or_below(offset_between(committed_, log->end()));
    log->note_committed(committed_);
  }
  void expire() {
    // Anything may happen between the steps of a removal.
    for (auto steps = random_.between(1, 6); steps > 0; --steps) {
      if (random_.one_in(2)) sync_directory();
      must(log->apply_retention(now));
    }
    ASSERT_LE(log->start(), committed_);
    highest_start_ = std::max(highest_start_, log->start());
  }
  // Recovery removes what retention had marked, and no more.
  Offset marked_start() {
    for (const DirectoryEntry& entry : must(disk.list(location.directory()))) {
      const auto marker = offset_in_name(entry.name, start_marker_suffix);
      if (marker && log->is_expiring()) return *marker;
    }
    return log->start();
  }
  void check_start_is_at_most(Offset limit) {
    ASSERT_LE(log->start(), limit);
    highest_start_ = std::max(highest_start_, log->start());
  }
  void truncate() {
    // Only an unclean election cuts what is committed.
    const Offset offset =
        offset_between(random_.one_in(4) ? highest_start_ : committed_, log->end());
    must(log->truncate(offset, now));
    history_.cut(offset);

    committed_ = std::min(committed_, log->end());
    epoch = successor(epoch);
  }
  void restart() {
    history_ = {.origin = offset_between(0_at, log->end() + 50)};
    committed_ = highest_start_ = history_.origin;
    must(log->restart_at(history_.origin, std::nullopt));
    flush_log();
  }
  void kill() {
    const Offset start = log->start();
    const Offset marked = marked_start();
    reopen();
    ASSERT_GE(log->start(), start);
    ASSERT_NO_FATAL_FAILURE(check_start_is_at_most(marked));
    ASSERT_THAT(log->take_repairs(), testing::IsEmpty());
    log->note_committed(committed_);
  }
  void lose_power() {
    const Offset flushed_end = log->progress().flushed_end;
    const Offset marked = marked_start();
    cut_power();
    ASSERT_NO_FATAL_FAILURE(check_start_is_at_most(marked));
    ASSERT_FALSE(log->is_damaged());
    ASSERT_GE(log->end(), flushed_end) << "flushed records were lost";
    ASSERT_TRUE(read_from(log->start()) == history_.bytes(log->start(), log->end()))
        << "what is left is not a prefix of the log";
    history_.cut(log->end());
    committed_ = boundary_at_or_below(std::min(committed_, log->end()));
    log->note_committed(committed_);
    epoch = successor(epoch);
  }

  void check_read() {
    const Offset from = offset_between(log->start(), log->end() - 1);
    const ReadBounds bounds{from, random_.one_in(2) ? log->end() : offset_between(from, log->end()),
                            random_.below(settings->batch_rules.segment_size), random_.one_in(2)};
    Offset furthest = from;
    std::size_t size = 0;
    for (const Batch& batch : history_.from(from)) {
      const bool exempt = size == 0 && bounds.at_least_one;
      size += batch.bytes.size();
      if (batch.header.end_offset() > bounds.limit || (size > bounds.max_bytes && !exempt)) break;
      furthest = batch.header.end_offset();
    }
    const LogSlice slice = must(read(bounds));
    ASSERT_LE(slice.end, furthest);
    ASSERT_GE(slice.end, std::min(furthest, log->files_at(from).summary.end));
    ASSERT_TRUE(must(content_of(slice.records)) == history_.bytes(from, slice.end));
  }
  std::optional<Offset> first_at_or_after(Timestamp time) const {
    for (const Batch& batch : history_.from(log->start())) {
      RecordReader records = must(RecordReader::open(batch));
      while (const auto record = records.next()) {
        if (record->timestamp >= time) return batch.header.base_offset + record->offset_delta;
      }
    }
    return std::nullopt;
  }
  void check_time_lookup() {
    const Timestamp time{raw(offset_between(log->start(), log->end() + 25))};
    std::optional<Offset> found;
    if (const auto segment = log->files_at(time)) {
      found = must(find_by_time(disk, *segment, time)).value().offset;
    }
    ASSERT_EQ(found, first_at_or_after(time));
  }
  // What is known of expired batches lives in checkpoints alone, and an unclean cut removes those.
  std::vector<ProducerEntry> of_retained_batches(const ProducerTable& table) const {
    std::vector<ProducerEntry> entries = timeless_entries(table);
    for (ProducerEntry& entry : entries) {
      std::erase_if(entry.batches,
                    [&](const RecentBatch& batch) { return batch.base_offset < highest_start_; });
    }
    std::erase_if(entries, [](const ProducerEntry& entry) { return entry.batches.empty(); });
    return entries;
  }
  void check_derived_state() const {
    ProducerTable rebuilt;
    for (const Batch& batch : history_.from(log->start())) {
      ASSERT_EQ(log->epochs().epoch_at(batch.header.base_offset), batch.header.leader_epoch);
      rebuilt.note_batch(batch.header, now);
    }
    ASSERT_EQ(log->epochs().last_epoch(), history_.batches.back().header.leader_epoch);
    ASSERT_EQ(of_retained_batches(log->producers()), of_retained_batches(rebuilt));
  }

  Random random_;
  LogHistory history_;  // Expired batches stay, since a power cut may bring them back.
  Offset committed_{};
  Offset highest_start_{};
};

TEST(Log, BehavesLikeAVectorOfBatchesThroughKillsAndPowerCuts) {
  const MarkWatch watches[] = {MarkWatch{Mark::cold_read}, MarkWatch{Mark::segment_expired},
                               MarkWatch{Mark::torn_log_tail_cut},
                               MarkWatch{Mark::retention_finished_by_recovery},
                               MarkWatch{Mark::producer_state_replayed_on_truncation}};
  static std::uint64_t seed = 0;  // So that --gtest_repeat goes on to new ones.
  for (const std::uint64_t end = seed + 250; seed < end; ++seed) {
    LogModel model{seed};
    for (int step = 0; step < 200; ++step) {
      SCOPED_TRACE(fmt::format("seed {}, step {}", seed, step));
      ASSERT_NO_FATAL_FAILURE(model.step());
      ASSERT_NO_FATAL_FAILURE(model.check());
    }
  }
  EXPECT_TRUE(std::ranges::all_of(watches, &MarkWatch::reached));
}

}  // namespace
}  // namespace paceline
