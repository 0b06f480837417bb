#include "storage/compaction_pass.h"
#include "tests/unit/storage/log_fixture.h"

namespace paceline {
namespace {

// A compacted log beside a map of what each key should be.
struct KeyedLogOnDisk : LogOnDisk {
  explicit KeyedLogOnDisk(std::uint64_t seed) : LogOnDisk(seed), random(seed) {
    settings->compaction.emplace();
    settings->batch_rules.segment_size = random.between<std::size_t>(300, 3000);
  }

  void write_some() {
    for (int batches = random.between(1, 20); batches > 0; --batches) {
      BatchBuilder builder{{.attributes = random.between<std::int16_t>(0, 1)}};
      for (int records = random.between(1, 4); records > 0; --records) {
        const std::string key = fmt::format("k{}", random.below(30));
        const std::string value = fmt::format("{}", log->end() + builder.record_count());
        const bool deletes = random.one_in(4);
        builder.add({.timestamp = now,
                     .key = as_bytes(key),
                     .value = deletes ? std::nullopt : std::optional{as_bytes(value)}});
        model[key] = value;
        if (deletes) model.erase(key);
      }
      if (random.one_in(10)) epoch = successor(epoch);
      Batch batch = std::move(builder).finish();
      batch.place(log->end(), epoch);
      log->stage(batch, now);
      must(log->write_staged(now));
    }
    checkpoint();
  }

  // It stops at the first failure.
  Result<> compact() {
    log->note_committed(log->end());
    auto plan = log->plan_compaction(now);
    if (!plan) return {};
    plan->purge_limit = log->end();
    plan->key_bytes = random.one_in(2) ? 1 * kib : 1 * mib;
    CompactionPass pass{std::move(*plan)};
    while (!pass.is_finished()) {
      const auto compacted = TRY(pass.advance(disk, random.between<std::size_t>(1, 2000)));
      if (!compacted) continue;
      TRY(log->prepare_swap(*compacted));
      sync_directory();
      TRY(log->swap_in(*compacted));
      while (log->is_swapping()) {
        if (!during_swap()) return {};
        sync_directory();
        TRY(log->continue_swap());
      }
    }
    return log->finish_compaction(pass.clean_end(), pass.next_purge());
  }

  // Stops the first swap once it has taken that many steps after `swap_in`.
  void compact_up_to_step(int steps) {
    during_swap = [&] { return steps-- > 0; };
    must(compact());
    during_swap = [] { return true; };
    ASSERT_TRUE(log->is_swapping());
  }

  void survey_suspects() {
    while (auto survey = log->survey_of_suspect()) {
      must(survey->advance(disk, SIZE_MAX));
      ASSERT_TRUE(log->finish_survey(*survey).empty());
    }
  }

  // Each value is its own offset.
  std::map<std::string, std::string> contents(std::size_t& record_count) {
    std::map<std::string, std::string> found;
    record_count = 0;
    for (Bytes rest = bytes_of(read_from(log->start())); !rest.empty();) {
      const Batch batch = Batch::first_in(rest).value();
      rest = rest.from(batch.header.size);
      for (auto reader = must(RecordReader::open(batch)); const auto record = reader.next();
           ++record_count) {
        const std::string key{as_text(record->key.value())};
        found[key] = fmt::format("{}", batch.header.base_offset + record->offset_delta);
        EXPECT_EQ(record->timestamp, now);
        if (!record->value) found.erase(key);
      }
    }
    return found;
  }

  Random random;
  std::map<std::string, std::string> model;
  // Called after each step, before the sync. The pass is abandoned unless it returns true.
  std::function<bool()> during_swap = [] { return true; };
};

constexpr int steps_after_swap_in = 3;

TEST(CompactionModel, ASwapCallsOffTheRemovalOfMarkedSegments) {
  KeyedLogOnDisk keyed{1};
  for (int round = 0; round < 8; ++round) keyed.write_some();
  keyed.log->note_committed(keyed.log->end());
  keyed.settings->retention_bytes = keyed.log->size() / 2;
  must(keyed.log->apply_retention(keyed.now));
  ASSERT_TRUE(keyed.log->is_expiring());

  must(keyed.compact());

  EXPECT_FALSE(keyed.log->is_expiring());
  keyed.reopen();
  EXPECT_EQ(keyed.log->start(), 0_at);
}

TEST(CompactionModel, RetentionLeavesASegmentAloneUntilItsSwapIsOver) {
  for (int steps = 0; steps < steps_after_swap_in; ++steps) {
    KeyedLogOnDisk keyed{1};
    for (int round = 0; round < 8; ++round) keyed.write_some();
    keyed.compact_up_to_step(steps);
    keyed.settings->retention_bytes = 1;

    keyed.apply_retention(keyed.now);
    EXPECT_EQ(keyed.log->start(), 0_at);

    while (keyed.log->is_swapping()) must(keyed.log->continue_swap());
    keyed.apply_retention(keyed.now);
    EXPECT_GT(keyed.log->start(), 0_at);
  }
}

TEST(CompactionModel, ACutIntoTheNewSegmentFinishesItsSwapAndSurvivesAPowerCut) {
  for (std::uint64_t seed = 1; seed <= 150; ++seed) {
    SCOPED_TRACE(seed);
    KeyedLogOnDisk keyed{seed};
    for (int round = 0; round < 8; ++round) keyed.write_some();
    // Small segments are joined, so the swap has some to remove.
    keyed.settings->batch_rules.segment_size *= 3;
    keyed.compact_up_to_step(static_cast<int>(seed % steps_after_swap_in));
    const Offset cut = keyed.log->files_at(0_at).summary.end - 1;
    bool has_crashed = false;
    keyed.disk.set_crash_point(keyed.random.between(1U, 25U), [&] { has_crashed = true; });

    must(keyed.log->truncate(cut, keyed.now));
    EXPECT_FALSE(keyed.log->is_swapping());
    const Offset end = keyed.log->end();
    const std::string kept = keyed.read_from(0_at);

    keyed.log.reset();
    keyed.disk.rewind();
    keyed.cut_power();
    keyed.survey_suspects();
    EXPECT_FALSE(keyed.log->is_damaged());
    EXPECT_GE(keyed.log->end(), end);
    if (!has_crashed) {
      EXPECT_EQ(keyed.read_from(0_at), kept);
    }
  }
}

TEST(CompactionModel, ACutAboveTheNewSegmentLeavesItsSwapToGoOn) {
  for (std::uint64_t seed = 1; seed <= 30; ++seed) {
    SCOPED_TRACE(seed);
    KeyedLogOnDisk keyed{seed};
    for (int round = 0; round < 8; ++round) keyed.write_some();
    keyed.compact_up_to_step(static_cast<int>(seed % steps_after_swap_in));

    must(keyed.log->truncate(keyed.log->files_at(0_at).summary.end, keyed.now));
    EXPECT_TRUE(keyed.log->is_swapping());
    keyed.write_some();
    const std::string bytes = keyed.read_from(0_at);

    keyed.cut_power();
    EXPECT_EQ(keyed.read_from(0_at), bytes);
  }
}

TEST(CompactionModel, ALogThatIsEmptiedDuringASwapStaysEmpty) {
  for (int steps = 0; steps < steps_after_swap_in; ++steps) {
    KeyedLogOnDisk keyed{1};
    for (int round = 0; round < 8; ++round) keyed.write_some();
    keyed.compact_up_to_step(steps);

    must(keyed.log->restart_at(5000_at, std::nullopt));
    keyed.cut_power();

    EXPECT_EQ(keyed.log->start(), 5000_at);
    EXPECT_EQ(keyed.log->end(), 5000_at);
  }
}

TEST(CompactionModel, TheIndexOfANewSegmentServesDuringItsSwapAndAfterwards) {
  KeyedLogOnDisk keyed{1};
  keyed.settings->batch_rules.segment_size = 200 * kib;
  // Records without a key stay, and so fill the new segment.
  keyed.write_some();
  keyed.write_some();
  keyed.append(300, std::string(kib, 'x'));
  keyed.checkpoint();
  int look_ups = 0;
  const auto look_up = [&] {
    const SegmentSummary segment = keyed.log->files_at(0_at).summary;
    EXPECT_GT(segment.indexed, 0U);
    EXPECT_FALSE(must(keyed.read({segment.end - 1, segment.end, mib})).met_damaged_index)
        << "look-up " << look_ups;
    return ++look_ups > 0;
  };
  keyed.during_swap = look_up;
  must(keyed.compact());
  EXPECT_GE(look_ups, steps_after_swap_in);

  keyed.checkpoint();
  // Or the checkpoint of the same name could come back, and count the old index's entries.
  keyed.sync_directory();
  keyed.cut_power();
  look_up();
}

TEST(CompactionModel, APowerCutAtAnyStepLeavesEveryKeyAsItWas) {
  const MarkWatch swap_finished{Mark::swap_finished_by_recovery};
  const MarkWatch checkpoint_corrected{Mark::stale_checkpoint_corrected};
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    KeyedLogOnDisk keyed{seed};
    std::size_t count = 0;
    for (int round = 0; round < 8; ++round) {
      keyed.write_some();
      const Offset end = keyed.log->end();
      keyed.during_swap = [&] {
        if (keyed.random.one_in(4)) keyed.checkpoint();
        EXPECT_EQ(keyed.contents(count), keyed.model);
        return true;
      };
      bool has_crashed = false;
      keyed.disk.set_crash_point(keyed.random.between(1U, 40U), [&] { has_crashed = true; });
      must(keyed.compact());
      if (has_crashed) keyed.log.reset();
      keyed.disk.rewind();
      if (has_crashed) keyed.cut_power();
      keyed.survey_suspects();
      ASSERT_EQ(keyed.log->end(), end);
      ASSERT_EQ(keyed.contents(count), keyed.model);
    }
    keyed.during_swap = [] { return true; };
    keyed.settings->compaction->most_lag_millis = 0;
    must(keyed.log->close_overdue_segment(Timestamp{INT64_MAX}));
    keyed.checkpoint();
    for (int pass = 0; pass < 200 && count > keyed.model.size(); ++pass) {
      must(keyed.compact());
      ASSERT_EQ(keyed.contents(count), keyed.model);
    }
    EXPECT_EQ(count, keyed.model.size());
  }
  EXPECT_TRUE(swap_finished.reached());
  EXPECT_TRUE(checkpoint_corrected.reached());
}

}  // namespace
}  // namespace paceline
