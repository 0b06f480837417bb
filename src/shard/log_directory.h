#pragma once

#include "io/disk.h"
#include "shard/stall_gauge.h"

namespace paceline {

// One of log.dirs, as one shard sees it.
class LogDirectory {
 public:
  struct Setup {
    Disk& disk;
    const AttentiveClock& clock;
    std::string path;
    std::uint64_t reserve;
    std::size_t shard_count;
  };
  explicit LogDirectory(Setup setup);

  const std::string& path() const { return setup_.path; }

  // Asks for room for that many bytes of records.
  Result<> claim(std::size_t bytes);

  // For writes that can wait. It never makes the directory count as full.
  bool can_spare(std::uint64_t bytes) { return !is_full_ && measure_spare(true) >= bytes; }

  // Once it is full, it stays so until `look_for_room` finds some.
  bool is_full() const { return is_full_; }
  void note_full() { is_full_ = true; }
  void look_for_room();

  bool has_failed = false;
  StallGauge flushes;  // Those that an acknowledgement waits for.
  StallGauge reads;

 private:
  std::uint64_t measure_spare(bool with_margin);

  Setup setup_;
  bool is_full_ = false;
  std::uint64_t allowance_ = 0;  // What may be written before measuring again.
  Instant measured_at_;
};

}  // namespace paceline
