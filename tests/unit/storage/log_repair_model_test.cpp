#include "tests/unit/storage/log_fixture.h"
#include "tests/unit/storage/log_history.h"

namespace paceline {
namespace {

// Lets a log's files rot, and mends them from a vector of batches. What is damaged it learns by
// comparing the files with that vector, never from the log.
class RottingLog : LogOnDisk {
 public:
  explicit RottingLog(std::uint64_t seed) : LogOnDisk(seed), random_(seed) {
    // Only the larger size is worth an index file.
    settings->batch_rules.segment_size = random_.one_in(4) ? 80 * kib : 3 * kib;
  }

  void step() {
    const int roll = random_.between(0, 99);
    if (roll < 25 || log->end() == 0_at) return write();
    if (roll < 42) return flush_log(random_.one_in(3));
    if (roll < 57) return rot();
    if (roll < 67) return investigate();
    if (roll < 81) return fill_a_hole();
    if (roll < 86) return truncate();
    if (roll < 92) return restart(false);
    if (roll < 97) return restart(true);
    mend_everything();
  }

  void check() {
    ASSERT_EQ(log->start(), 0_at);
    ASSERT_EQ(log->end(), history_.end());
    if (log->end() == 0_at) return;
    const Offset from{random_.between(0L, raw(log->end()) - 1)};
    const auto slice = read({from, log->end(), random_.below(settings->batch_rules.segment_size)});
    if (slice) {
      ASSERT_GT(slice->end, from);
      ASSERT_TRUE(must(content_of(slice->records)) == history_.bytes(from, slice->end))
          << "wrong bytes from offset " << from;
      return;
    }
    ASSERT_TRUE(is_damage(slice.error()) || is_missing(slice.error())) << slice.error().message;
    ASSERT_FALSE(can_be_found(layout(), index_of(from)))
        << "offset " << from << " is sound, but " << slice.error().message;
    if (random_.one_in(2)) log->suspect_damage(from);
  }

  void mend_everything() {
    note("mend");
    log->cool_all();
    for (Offset next{}; const auto survey = log->survey_from(next);) {
      next = survey->segment.summary.end;
      run(*survey);
    }
    while (const auto survey = log->survey_of_suspect()) run(*survey);
    while (const Hole* hole = log->hole_from(0_at)) {
      const Offset from = hole->from.offset;
      const Offset to = hole->to.offset;
      ASSERT_EQ(must(log->fill_hole(from, bytes_of(history_.bytes(from, to)), now)), to);
      ASSERT_TRUE(log->is_damaged()) << "the repair has not been flushed";
      while (const auto survey = log->survey_of_suspect()) run(*survey);
    }
    flush_log(random_.one_in(2));
    ASSERT_FALSE(log->is_damaged());
    ASSERT_TRUE(stored_bytes() == history_.bytes(0_at, history_.end())) << "the files differ";
    ProducerTable rebuilt;
    for (const Batch& batch : history_.batches) {
      ASSERT_EQ(log->epochs().epoch_at(batch.header.base_offset), batch.header.leader_epoch);
      rebuilt.note_batch(batch.header, now);
    }
    ASSERT_TRUE(timeless_entries(log->producers()) == timeless_entries(rebuilt))
        << "the producers differ";
    if (!history_.batches.empty()) check_time_lookup();
  }

  const std::string& story() const { return story_; }

 private:
  struct Place {
    std::string path;
    std::size_t position;
    bool ends_file;
  };
  using Layout = std::vector<Place>;  // One for each batch.

  template <typename... Args>
  void note(fmt::format_string<Args...> format, Args&&... args) {
    story_ += fmt::format(format, std::forward<Args>(args)...) + "; ";
  }

  std::size_t index_of(Offset offset) const {
    return history_.batches.size() - history_.from(offset).size();
  }
  Offset base_of(std::size_t index) const { return history_.batches[index].header.base_offset; }

  Layout layout() const {
    Layout places;
    SegmentFiles segment;
    std::size_t position = 0;
    for (const Batch& batch : history_.batches) {
      if (batch.header.base_offset >= segment.summary.end) {
        segment = log->files_at(batch.header.base_offset);
        position = 0;
      }
      const std::size_t start = std::exchange(position, position + batch.bytes.size());
      places.push_back({segment.log_path, start, position == segment.summary.size});
    }
    return places;
  }
  std::string_view stored(const Layout& places, std::size_t index) const {
    const sim::Inode* file = disk.inspect(places[index].path);
    const std::string_view all = file != nullptr ? file->contents.cached() : "";
    return all.substr(std::min(places[index].position, all.size()),
                      history_.batches[index].bytes.size());
  }
  bool is_intact(const Layout& places, std::size_t index) const {
    return stored(places, index) == as_text(history_.batches[index].bytes.view());
  }
  // With damage on both sides, a batch cannot be told from one that is a record's value.
  bool can_be_found(const Layout& places, std::size_t index) const {
    return is_intact(places, index) &&
           (places[index].position == 0 || places[index].ends_file ||
            is_intact(places, index - 1) ||
            (index + 1 < places.size() && places[index + 1].position > 0 &&
             is_intact(places, index + 1)));
  }
  std::string stored_bytes() {
    std::string all;
    for (const DirectoryEntry& entry : must(disk.list(location.directory()))) {
      if (entry.name.ends_with(segment_suffix))
        all += disk.read_file(location.directory() + "/" + entry.name);
    }
    return all;
  }

  void write() {
    if (random_.one_in(6)) epoch = successor(epoch);
    for (int count = random_.between(1, 4); count > 0; --count) {
      std::vector<std::int64_t> times(random_.between(1, 3));
      for (std::int64_t& time : times) time = raw(log->end()) + random_.between(0, 20);
      const std::size_t size = random_.below(settings->batch_rules.segment_size / 12);
      Batch batch = batch_of(times, std::string(size, random_.between('a', 'z')),
                             {.producer = ProducerId{random_.between(-1, 8)},
                              .producer_epoch = static_cast<ProducerEpoch>(raw(epoch) / 4),
                              .base_sequence = random_.between(0, 1000)});
      batch.place(log->end(), epoch);
      log->stage(history_.batches.emplace_back(batch), now);
    }
    must(log->write_staged(now));
    note("write to {}", log->end());
  }

  void flush_log(bool with_checkpoint) {
    note("{}", with_checkpoint ? "checkpoint" : "flush");
    finish(log->begin_flush(with_checkpoint));
    durable_checkpoint_ = checkpoint_;
    flushed_ = vouched_ = log->end();
    if (with_checkpoint) checkpoint_ = log->end();
  }

  void rot() {
    if (flushed_ == 0_at) return;
    const std::size_t index = random_.below(index_of(flushed_));
    const SegmentFiles segment = log->files_at(base_of(index));
    if (!disk.exists(segment.log_path)) return;
    // What is hot is taken to be in the page cache, where nothing rots.
    log->cool_all();
    sim::FileContents& file = disk.contents_of(segment.log_path);
    const std::size_t within =
        random_.below(random_.one_in(2) ? 27 : history_.batches[index].bytes.size());
    const std::size_t position = layout()[index].position + within;
    const int roll = random_.between(0, 9);
    if (roll < 5) {
      note("flip byte {} of {}", within, base_of(index));
      file.flip_bit(position, random_.between(0U, 7U));
    } else if (roll < 7) {
      const std::size_t length = random_.below(settings->batch_rules.segment_size / 3);
      note("zero {} from byte {} of {}", length, within, base_of(index));
      file.zero({position, position + length});
    } else if (roll < 8) {
      note("shorten segment {} at byte {} of {}", segment.summary.base, within, base_of(index));
      file.lose_from(position);
    } else if (roll < 9 && segment.summary.base > 0_at && segment.summary.end < flushed_) {
      note("delete segment {}", segment.summary.base);
      disk.erase(segment.log_path);
    } else if (disk.exists(segment.index_path)) {
      note("rot index {}", segment.summary.base);
      sim::FileContents& entries = disk.contents_of(segment.index_path);
      entries.flip_bit(random_.below(entries.cached().size() + 1), random_.between(0U, 7U));
    }
  }

  void run(Survey survey) {
    do {
      must(survey.advance(disk, 1 + random_.below(settings->batch_rules.segment_size)));
    } while (!survey.is_finished());
    log->finish_survey(survey);
  }
  void investigate() {
    auto survey = log->survey_of_suspect();
    if (!survey) survey = log->survey_from(Offset{random_.between(0L, raw(log->end()) - 1)});
    if (!survey) return;
    note("survey {}", survey->segment.summary.base);
    run(*survey);
  }

  void fill_a_hole() {
    const Hole* hole = log->hole_from(Offset{random_.between(0L, raw(log->end()) / 2)});
    if (hole == nullptr) return;
    const Offset from = hole->from.offset;
    const Offset to = hole->to.offset;
    note("fill {}..{}", from, to);
    // A peer may send less than was asked for, or more.
    std::string sent = history_.bytes(from, random_.one_in(4) ? log->end() : to);
    const std::size_t good = random_.one_in(2) ? sent.size() : random_.below(sent.size());
    if (good < sent.size() && random_.one_in(2)) {
      sent[good] = static_cast<char>(sent[good] ^ (1 << random_.between(0, 7)));
    } else {
      sent.resize(good);
    }
    Offset expected = from;
    std::size_t size = 0;
    for (const Batch& batch : history_.from(from)) {
      size += batch.bytes.size();
      if (size <= good && expected < to) expected = batch.header.end_offset();
    }
    ASSERT_EQ(must(log->fill_hole(from, bytes_of(sent), now)), expected);
    const Layout places = layout();
    for (std::size_t index = index_of(from); index < index_of(expected); ++index)
      ASSERT_TRUE(is_intact(places, index));
  }

  void cut_model(Offset end) {
    history_.cut(end);
    flushed_ = std::min(flushed_, end);
    if (durable_checkpoint_ > end) durable_checkpoint_ = {};
    if (checkpoint_ > end) checkpoint_ = durable_checkpoint_;
    vouched_ = std::min(vouched_, end);
    epoch = successor(epoch);
  }

  void truncate() {
    const Hole* hole = random_.one_in(2) ? log->hole_from(0_at) : nullptr;
    const std::int64_t low = hole != nullptr ? raw(hole->from.offset) - 2 : raw(log->end()) / 2;
    const std::int64_t high = hole != nullptr ? raw(hole->to.offset) + 2 : raw(log->end());
    const Offset offset =
        base_of(index_of(Offset{std::clamp(random_.between(low, high), 0L, raw(log->end()) - 1)}));
    note("truncate to {}", offset);
    const Result<> cut = log->truncate(offset, now);
    ASSERT_TRUE(cut) << cut.error().message;
    cut_model(offset);
  }

  // Nothing vouches for the epoch of a batch that is not known to be flushed.
  void restore_unvouched_epochs(const Layout& places) {
    for (std::size_t index = index_of(vouched_); index < places.size(); ++index) {
      const std::string_view found = stored(places, index);
      const std::string_view wanted = as_text(history_.batches[index].bytes.view());
      for (std::size_t at = BatchHeader::length_prefix_size;
           at < std::min(found.size(), BatchHeader::magic_position); ++at) {
        for (unsigned bit = 0; bit < 8; ++bit) {
          if ((((found[at] ^ wanted[at]) >> bit) & 1) != 0)
            disk.contents_of(places[index].path).flip_bit(places[index].position + at, bit);
        }
      }
    }
  }

  // Damage that is not known to be in flushed bytes looks like a torn write, and ends the log. So
  // does damage that reaches the end of a file which has been shortened.
  Offset least_end_after_recovery(const Layout& places, bool is_shortened) const {
    std::size_t kept = index_of(vouched_);
    while (kept < index_of(flushed_) && is_intact(places, kept)) ++kept;
    while (is_shortened && kept > 0 && !can_be_found(places, kept - 1)) --kept;
    return kept == 0 ? 0_at : history_.batches[kept - 1].header.end_offset();
  }

  void restart(bool cuts_power) {
    const Layout places = layout();
    std::vector<SegmentFiles> segments;
    for (Offset next{}; next < flushed_; next = segments.back().summary.end)
      segments.push_back(log->files_at(next));
    log.reset();
    if (cuts_power) {
      disk.cut_power();
      vouched_ = durable_checkpoint_;
      // Which of the others have survived is unknown, and so is which the log will keep.
      checkpoint_ = durable_checkpoint_ = {};
    }
    restore_unvouched_epochs(places);
    const Offset least = least_end_after_recovery(
        places, std::ranges::any_of(segments, [&](const auto& segment) {
          return !disk.exists(segment.log_path) ||
                 disk.read_file(segment.log_path).size() < segment.summary.size;
        }));
    reopen();
    note("{} leaves {}", cuts_power ? "power cut" : "kill", log->end());
    ASSERT_GE(log->end(), least) << "flushed records were lost";
    ASSERT_LE(log->end(), history_.end());
    if (log->end() < history_.end()) cut_model(log->end());
  }

  void check_time_lookup() {
    const Timestamp time{random_.between(0L, raw(log->end()))};
    std::optional<Offset> expected;
    for (const Batch& batch : history_.batches) {
      if (expected || batch.header.max_timestamp < time) continue;
      RecordReader records = must(RecordReader::open(batch));
      while (const auto record = records.next()) {
        if (!expected && record->timestamp >= time)
          expected = batch.header.base_offset + record->offset_delta;
      }
    }
    std::optional<Offset> found;
    for (auto segment = log->files_at(time); segment && !found;
         segment = log->files_at(time, segment->summary.end)) {
      if (const auto hit = must(find_by_time(disk, *segment, time))) found = hit->offset;
    }
    ASSERT_EQ(found, expected) << "looking for time " << raw(time);
  }

  Random random_;
  LogHistory history_;
  std::string story_;
  Offset flushed_{};
  Offset vouched_{};  // A checkpoint or the mark says that this much was flushed.
  Offset checkpoint_{};
  Offset durable_checkpoint_{};  // A checkpoint's name is synced by the next flush.
};

void rot_and_mend(RottingLog& model) {
  for (int step = 0; step < 80; ++step) {
    ASSERT_NO_FATAL_FAILURE(model.step());
    ASSERT_NO_FATAL_FAILURE(model.check());
  }
  model.mend_everything();
}

TEST(Log, NeverServesRotAndIsMendedToTheSameBytes) {
  const MarkWatch watches[] = {MarkWatch{Mark::damage_kept_by_recovery},
                               MarkWatch{Mark::flushed_tail_lost}, MarkWatch{Mark::index_rebuilt},
                               MarkWatch{Mark::producer_state_replayed_on_truncation}};
  static std::uint64_t seed = 0;  // So that --gtest_repeat goes on to new ones.
  for (const std::uint64_t end = seed + 150; seed < end; ++seed) {
    RottingLog model{seed};
    EXPECT_NO_FATAL_FAILURE(rot_and_mend(model)) << "seed " << seed << ": " << model.story();
  }
  EXPECT_TRUE(std::ranges::all_of(watches, &MarkWatch::reached));
}

TEST(Log, RemembersAProducerWhoseMendedBatchNoCheckpointHasSeen) {
  LogOnDisk on_disk;
  const std::string first = on_disk.append(1);
  on_disk.append(1);
  on_disk.flush();
  const auto producers = timeless_entries(on_disk.log->producers());
  flip_byte(on_disk.disk, on_disk.location.file(0_at, segment_suffix), first.size() - 1);
  on_disk.reopen();
  on_disk.checkpoint();

  Survey survey = on_disk.log->survey_of_suspect().value();
  must(survey.advance(on_disk.disk, mib));
  on_disk.log->finish_survey(survey);
  ASSERT_EQ(must(on_disk.log->fill_hole(0_at, bytes_of(first), on_disk.now)), 1_at);
  on_disk.reopen();
  EXPECT_TRUE(timeless_entries(on_disk.log->producers()) == producers);
}

}  // namespace
}  // namespace paceline
