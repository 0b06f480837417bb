#pragma once

#include "sim/run/simulation.h"
#include "sim/run/sweep.h"

namespace paceline::sim {

// Says how to replay a run and what led up to its failure. While it exists it also does so if an
// invariant breaks or the program crashes.
class FailureReport {
 public:
  FailureReport(const Simulation& simulation, std::uint64_t seed, const SweepOptions& options);
  FailureReport(const FailureReport&) = delete;
  FailureReport& operator=(const FailureReport&) = delete;
  ~FailureReport();

  void print(std::string_view failure) const;

 private:
  const Simulation& simulation_;
  std::uint64_t seed_;
  const SweepOptions& options_;
};

}  // namespace paceline::sim
