#pragma once

#include <cstdint>

namespace paceline::sim {

struct SweepOptions {
  std::uint64_t first_seed = 1;
  std::uint64_t last_seed = 1;
  std::int64_t seconds = 60;  // Under faults, for each seed. Healing comes on top.
  std::uint32_t jobs = 1;
  bool keep_going = false;
  bool verbose = false;
  bool check_determinism = false;
  bool require_marks = false;
  bool with_transactions = false;
};

// Runs the seeds, and reports on standard output. False if any failed.
bool run_sweep(const SweepOptions& options);

}  // namespace paceline::sim
