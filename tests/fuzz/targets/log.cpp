// A partition's directory. Each piece is a kind of file, the offset in its name, and its content.

#include "storage/log.h"
#include "base/crc32c.h"
#include "protocol/records.h"
#include "sim/world/sim_disk.h"
#include "tests/fuzz/targets/input.h"

namespace paceline::fuzz {
namespace {

enum class Kind : std::uint8_t {
  segment,
  index,
  checkpoint,
  mark,
  damage_marker,
  marker,
  repair,
  cut
};
constexpr int kind_bits = 0x07;
constexpr std::size_t piece_header_size = 1 + sizeof(Offset);

std::string log_piece(Kind kind, Offset offset, std::string_view content, bool reseals = true) {
  Writer out;
  out.integer(raw(offset));
  out.copy(as_bytes(content));
  return piece(raw(kind) | (reseals ? reseal_bit : 0), text_of(std::move(out).finish().flatten()));
}

void reseal_batches(Bytes bytes) {
  while (auto batch = Batch::first_in(bytes)) {
    batch->seal();
    bytes = bytes.from(batch->header.size);
  }
}

void reseal_index(MutableByteView bytes) {
  constexpr std::size_t header = 8;
  constexpr std::size_t checked = 20;
  for (std::size_t at = header; at + checked + 4 <= bytes.size(); at += checked + 4)
    store_big_endian(&bytes[at + checked], crc32c(bytes.subspan(at, checked)));
}

struct FuzzedLog {
  FuzzedLog() {
    settings->batch_rules.segment_size = 300;
    settings->segment_millis = INT64_MAX;
    settings->index_interval = 100;
    disk.write_file(location.topic_marker(), "");
  }

  void store(const Bytes& piece) {
    if (piece.size() < piece_header_size) return;
    const auto kind = static_cast<Kind>(piece.data()[0] & kind_bits);
    const Offset offset{load_big_endian<std::int64_t>(piece.data() + 1)};
    Bytes content = piece.from(piece_header_size);
    if (wants_resealing(piece)) {
      if (kind == Kind::segment || kind == Kind::repair) reseal_batches(content);
      if (kind == Kind::index) reseal_index(content.writable());
      if (kind == Kind::checkpoint || kind == Kind::mark) content = seal(content.view());
    }
    const auto write = [&](const std::string& path) { disk.write_file(path, text_of(content)); };
    if (kind == Kind::segment) write(location.file(offset, segment_suffix));
    if (kind == Kind::index) write(location.file(offset, index_suffix));
    if (kind == Kind::checkpoint) write(location.file(offset, checkpoint_suffix));
    if (kind == Kind::mark) write(location.flush_mark());
    if (kind == Kind::damage_marker) write(location.file(offset, damage_marker_suffix));
    if (kind == Kind::marker) {
      write(location.file(offset, content.empty() ? std::string{start_marker_suffix}
                                                  : fmt::format(".epoch-{}", content.data()[0])));
    }
    if (kind == Kind::repair) repairs.push_back(content);
    if (kind == Kind::cut) cut = offset;
  }

  bool open() {
    log.reset();
    auto opened = Log::open(files, location, settings, now);
    if (opened) log = std::move(*opened);
    return opened.has_value();
  }

  void check_reopening() {
    const std::pair before{log->start(), log->end()};
    INVARIANT(open(), "a log that was open cannot be opened again");
    INVARIANT(before == std::pair(log->start(), log->end()),
              "offsets {} to {} became {} to {} when the log was opened again", before.first,
              before.second, log->start(), log->end());
  }

  static void check_slice(const LogSlice& slice, Offset from) {
    std::optional<Offset> next;
    for (Bytes rest = slice.records.flatten(); !rest.empty();) {
      const auto batch = Batch::first_in(rest);
      INVARIANT(batch && batch->checksum_matches(), "a read returned a damaged batch");
      INVARIANT(next ? batch->header.base_offset == next
                     : batch->header.base_offset <= from && from < batch->header.end_offset(),
                "a read from {} returned offset {}", from, batch->header.base_offset);
      next = batch->header.end_offset();
      rest = rest.from(batch->header.size);
    }
    INVARIANT(slice.end == next.value_or(from), "a read does not end where it says");
  }

  void read_all() {
    Offset from = log->start();
    for (int reads = 0; reads < 20 && from < log->end(); ++reads) {
      const ReadBounds bounds{from, log->end(), 200};
      const auto slice =
          log->is_hot(from) ? log->read_hot(bounds) : read_cold(disk, log->files_at(from), bounds);
      if (slice) check_slice(*slice, from);
      if (!slice) log->suspect_damage(from);
      from = std::max(from + 1, slice ? slice->end : from);
    }
    if (const auto segment = log->files_at(now)) {
      const auto found = find_by_time(disk, *segment, now);
      INVARIANT(!found || !*found || (*found)->timestamp >= now, "a search found an earlier time");
    }
  }

  void survey_and_mend() {
    log->cool_all();
    for (Offset next = log->start(); auto survey = log->survey_from(next);) {
      next = survey->segment.summary.base + 1;
      while (!survey->is_finished()) {
        const Offset before = survey->reached.offset;
        survey->advance(disk, 150).value();
        INVARIANT(survey->reached.offset > before, "a survey stands still at {}", before);
      }
      log->finish_survey(*survey);
    }
    for (const Bytes& records : repairs) {
      const Hole* hole = log->hole_from(Offset{});
      if (hole == nullptr) break;
      const Offset from = hole->from.offset;
      const Offset filled = log->fill_hole(from, records, now).value();
      INVARIANT(filled >= from && filled <= log->end(), "a repair reached {}", filled);
    }
  }

  std::string append() {
    BatchBuilder builder(
        {.producer = ProducerId{7}, .producer_epoch = ProducerEpoch{0}, .base_sequence = 0});
    builder.add({.timestamp = now, .value = as_bytes("one")});
    builder.add({.timestamp = now, .value = as_bytes("two")});
    Batch batch = std::move(builder).finish();
    batch.place(log->end(), log->epochs().last_epoch().value_or(LeaderEpoch{1}));
    log->stage(batch, now);
    log->write_staged(now).value();
    return text_of(batch.bytes);
  }

  void flush(bool with_checkpoint) {
    FlushJob job = log->begin_flush(with_checkpoint);
    job.run(disk);
    log->finish_flush(job);
  }

  sim::SimDisk disk;
  FileCache files{disk, 3};
  const LogLocation location{"/data", "orders", {Uuid{1, 2}, 0}};
  const std::shared_ptr<TopicSettings> settings = std::make_shared<TopicSettings>();
  const Timestamp now{1000};
  std::unique_ptr<Log> log;
  std::vector<Bytes> repairs;
  std::optional<Offset> cut;
};

// The simulated disk has no sparse files, so it would have to hold all that such a file claims.
bool claims_a_large_segment(const Bytes& piece) {
  if (piece.size() < piece_header_size) return false;
  const Bytes content = piece.from(piece_header_size);
  const auto checkpoint = decode<LogCheckpoint>(content);
  return checkpoint && std::ranges::any_of(checkpoint->segments, [](const SegmentSummary& segment) {
           return segment.size > mib || segment.indexed > 64 * kib;
         });
}

void run_log(std::string_view input) {
  FuzzedLog fuzzed;
  const std::vector<Bytes> pieces = pieces_of(input);
  for (const Bytes& piece : pieces) fuzzed.store(piece);
  if (!fuzzed.open()) return;
  fuzzed.read_all();
  fuzzed.check_reopening();
  if (std::ranges::any_of(pieces, claims_a_large_segment)) return;
  fuzzed.survey_and_mend();
  if (const auto cut = fuzzed.cut; cut >= Offset{0}) {
    if (!fuzzed.log->truncate(*cut, fuzzed.now)) return;
    INVARIANT(fuzzed.log->end() <= cut, "a cut at {} left {}", *cut, fuzzed.log->end());
  }
  fuzzed.read_all();
  fuzzed.flush(true);
  fuzzed.check_reopening();
}

// Three segments, with an index, a checkpoint in the second and the mark at the end.
std::string directory_seed(bool reseals, std::optional<int> damaged_batch) {
  FuzzedLog made;
  made.open();
  std::vector<std::string> batches;
  for (int count = 0; count < 8; ++count) {
    batches.push_back(made.append());
    if (count == 3 || count == 7) made.flush(count == 3);
  }
  const Offset checkpoint_end{8};
  auto checkpoint =
      read_sealed<LogCheckpoint>(made.disk, made.location.file(checkpoint_end, checkpoint_suffix))
          .value();
  const Boundary entries[] = {
      {}, {Offset{4}, static_cast<std::uint32_t>(2 * batches[0].size()), made.now}};
  const std::string index_path = made.location.file(Offset{0}, index_suffix);
  write_index(made.disk, index_path, 0, entries).value();
  checkpoint.segments.front().indexed = std::size(entries);
  const auto mark = read_sealed<LogCheckpoint>(made.disk, made.location.flush_mark()).value();
  const auto content = [&](const LogCheckpoint& file) {
    return text_of(reseals ? encode(file) : seal(encode(file).view()));
  };

  std::string seed = log_piece(Kind::checkpoint, checkpoint_end, content(checkpoint), reseals) +
                     log_piece(Kind::mark, {}, content(mark), reseals) +
                     log_piece(Kind::index, {}, made.disk.read_file(index_path), reseals);
  seed += log_piece(Kind::marker, {}, "") + log_piece(Kind::marker, {}, "\1");
  if (damaged_batch) {
    const Offset offset{2 * *damaged_batch};
    seed += log_piece(Kind::repair, {}, batches[*damaged_batch]);
    seed += log_piece(Kind::cut, Offset{10}, "");
    const SegmentFiles segment = made.log->files_at(offset);
    const std::size_t start = (offset - segment.summary.base) / 2 * batches[0].size();
    made.disk.contents_of(segment.log_path).flip_bit(start + BatchHeader::magic_position, 0);
  }
  for (Offset base{}; base < made.log->end(); base = made.log->files_at(base).summary.end) {
    seed += log_piece(Kind::segment, base, made.disk.read_file(made.log->files_at(base).log_path),
                      reseals);
  }
  return seed;
}

Seeds log_seeds() {
  FuzzedLog made;
  made.open();
  Seeds seeds{log_piece(Kind::segment, {}, made.append()) + log_piece(Kind::damage_marker, {}, "")};
  const LogCheckpoint from_the_future{
      .topic = made.location.id.topic,
      .producers = {{.batches = {{.base_offset = Offset{INT64_MAX}}}}}};
  seeds.push_back(log_piece(Kind::segment, {}, "") +
                  log_piece(Kind::checkpoint, {}, text_of(encode(from_the_future))));
  for (const bool reseals : {true, false}) {
    for (const std::optional<int> damaged : {std::optional<int>{}, {1}, {4}, {7}})
      seeds.push_back(directory_seed(reseals, damaged));
  }
  return seeds;
}

}  // namespace

const Target log_target{"log", run_log, log_seeds};

}  // namespace paceline::fuzz
