#pragma once

#include "sim/world/sim_disk.h"
#include "storage/log.h"
#include "tests/unit/fixtures.h"

namespace paceline {

// A log on a simulated disk, and the chores that a shard would do for it.
struct LogOnDisk {
  explicit LogOnDisk(std::uint64_t seed = 1) : disk(seed) {
    disk.write_file("/data/identity", "");
    settings->batch_rules.segment_size = mib;
    settings->segment_millis = INT64_MAX;
    settings->index_interval = kib;
    reopen();
  }

  // As after kill -9.
  void reopen() {
    log.reset();
    log = must(Log::create(files, location, settings, now));
  }
  void cut_power(sim::Loss loss = sim::Loss::seeded) {
    log.reset();
    disk.cut_power(loss);
    reopen();
  }

  // One record, from a producer whose sequence is the offset. Returns the batch's bytes.
  std::string stage(std::string_view value) {
    Batch batch = batch_of({raw(now)}, value,
                           {.producer = ProducerId{7},
                            .producer_epoch = ProducerEpoch{0},
                            .base_sequence = static_cast<std::int32_t>(log->end())});
    batch.place(log->end(), epoch);
    log->stage(batch, now);
    return text_of(batch.bytes);
  }
  std::string append(int batches, std::string_view value = "value") {
    std::string bytes;
    for (int i = 0; i < batches; ++i) bytes += stage(value);
    must(log->write_staged(now));
    return bytes;
  }
  void finish(FlushJob job) {
    job.run(disk);
    log->finish_flush(job);
  }
  void flush() { finish(log->begin_flush(false)); }
  void checkpoint() { finish(log->begin_flush(true)); }
  void sync_directory() {
    must(sync_names(disk, location.directory()));
    log->note_names_synced(log->names_version());
  }
  // Returns whether more could go after a checkpoint.
  bool apply_retention(Timestamp at, bool without_checkpoint = false) {
    for (;;) {
      if (log->needs_name_sync()) sync_directory();
      const Log::Expiry expiry = must(log->apply_retention(at, without_checkpoint));
      if (!log->is_expiring()) return expiry.needs_checkpoint;
    }
  }

  Result<LogSlice> read(const ReadBounds& bounds) {
    if (log->is_hot(bounds.from)) return log->read_hot(bounds);
    return read_cold(disk, log->files_at(bounds.from), bounds);
  }
  std::string read_from(Offset from) {
    std::string bytes;
    while (from < log->end()) {
      const LogSlice slice = must(read({from, log->end(), mib}));
      if (slice.end <= from) throw std::runtime_error("a read made no progress");
      bytes += must(content_of(slice.records));
      from = slice.end;
    }
    return bytes;
  }
  static Result<std::string> content_of(const Payload& payload) {
    std::string content;
    for (const Payload::Part& part : payload.parts()) {
      const auto* range = std::get_if<FileRange>(&part);
      const Bytes bytes =
          range != nullptr ? Bytes::uninitialised(range->length) : std::get<Bytes>(part);
      if (range != nullptr) TRY(range->file->read(range->position, bytes.writable()));
      content += as_text(bytes.view());
    }
    return content;
  }

  sim::SimDisk disk;
  FileCache files{disk, 3};
  const LogLocation location{"/data", "orders", {Uuid{1, 2}, 0}};
  const std::shared_ptr<TopicSettings> settings = std::make_shared<TopicSettings>();
  Timestamp now{1000};
  LeaderEpoch epoch{1};
  std::unique_ptr<Log> log;
};

inline void flip_byte(sim::SimDisk& disk, const std::string& path, std::size_t position) {
  std::string content = disk.read_file(path);
  content.at(position) ^= 0x40;
  disk.write_file(path, content);
}

}  // namespace paceline
