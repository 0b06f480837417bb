#include "sim/run/sweep.h"

#include <ctime>

#include "base/marks.h"
#include "sim/run/failure_report.h"

namespace paceline::sim {
namespace {

double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

std::optional<RunSummary> run_seed(std::uint64_t seed, const SweepOptions& options) {
  Simulation simulation{seed, options.verbose};
  const FailureReport report{
      simulation,
      fmt::format("paceline-sim --seed {} --seconds {} --verbose", seed, options.seconds),
      !options.verbose};
  if (options.verbose) {
    for (const std::string& line : simulation.plan().describe()) fmt::print("{}\n", line);
  }
  const auto summary = simulation.run(std::chrono::seconds{options.seconds});
  if (summary) return *summary;
  report.print(summary.error().message);
  return std::nullopt;
}

bool repeats_itself(std::uint64_t seed, const SweepOptions& options, const RunSummary& first) {
  const auto second = run_seed(seed, options);
  if (second && second->trace == first.trace) return true;
  fmt::print(
      "FAILED: the same seed ran differently the second time\n"
      "Replay with: paceline-sim --seed {} --seconds {} --verbose --check-determinism\n",
      seed, options.seconds);
  return false;
}

bool report_marks() {
  bool all_reached = true;
  for (Mark mark{}; mark != Mark::count; mark = successor(mark)) {
    const std::uint64_t times = times_reached(mark);
    fmt::print("{:>10} {}\n", times > 0 ? std::to_string(times) : "never", name_of(mark));
    all_reached &= times > 0;
  }
  return all_reached;
}

}  // namespace

bool run_sweep(const SweepOptions& options) {
  RunSummary total;
  std::uint64_t seeds = 0;
  std::uint64_t seeds_with_loss = 0;
  for (std::uint64_t seed = options.first_seed; seed <= options.last_seed; ++seed, ++seeds) {
    const auto run = run_seed(seed, options);
    if (!run || (options.check_determinism && !repeats_itself(seed, options, *run))) return false;
    fmt::print("seed {}: trace {:016x}, {:.0f} s, {} writes acknowledged, {} elections{}\n", seed,
               run->trace, in_seconds(run->simulated), run->writes_acknowledged, run->elections,
               run->losses_excused > 0 ? ", with an excused loss" : "");
    std::fflush(stdout);
    total.simulated += run->simulated * (options.check_determinism ? 2 : 1);
    total.writes_acknowledged += run->writes_acknowledged;
    total.elections += run->elections;
    seeds_with_loss += run->losses_excused > 0 ? 1 : 0;
  }
  if (seeds == 1 && !options.require_marks) return true;

  const bool all_reached = report_marks();
  const double cpu_seconds = static_cast<double>(std::clock()) / CLOCKS_PER_SEC;
  fmt::print(
      "{} seeds passed, {} with an excused loss: {} writes acknowledged, {} elections, "
      "{:.0f} simulated seconds at {:.0f} a CPU second\n",
      seeds, seeds_with_loss, total.writes_acknowledged, total.elections,
      in_seconds(total.simulated), in_seconds(total.simulated) / cpu_seconds);
  if (all_reached || !options.require_marks) return true;
  fmt::print("FAILED: some marks were never reached\n");
  return false;
}

}  // namespace paceline::sim
