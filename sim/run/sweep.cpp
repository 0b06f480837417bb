#include "sim/run/sweep.h"

#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <csignal>
#include <ctime>

#include "base/marks.h"
#include "sim/run/failure_report.h"

namespace paceline::sim {
namespace {

// What the workers of a sweep share. They are processes, since a broken invariant ends one.
struct Board {
  using Count = std::atomic<std::uint64_t>;

  Count seeds_taken;
  Count passed;
  Count failed;
  Count with_excused_loss;
  Count writes_acknowledged;
  Count transactions_committed;
  Count elections;
  Count simulated_millis;
  Count cpu_ticks;
  std::array<Count, raw(Mark::count)> marks;
};

std::optional<RunSummary> run_seed(std::uint64_t seed, const SweepOptions& options) {
  Simulation simulation{seed, options.verbose, options.with_transactions};
  const FailureReport report{simulation, seed, options};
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
      "FAILED: seed {0} ran differently the second time\n"
      "Replay with: paceline-sim --seed {0} --seconds {1}{2} --verbose --check-determinism\n",
      seed, options.seconds, options.with_transactions ? " --transactions" : "");
  return false;
}

void run_and_count(std::uint64_t seed, const SweepOptions& options, Board& board) {
  std::array<std::uint64_t, raw(Mark::count)> marks_before{};
  for (Mark mark{}; mark != Mark::count; mark = successor(mark)) {
    marks_before[raw(mark)] = times_reached(mark);
  }
  const std::clock_t began = std::clock();
  const auto run = run_seed(seed, options);
  const std::clock_t ended = std::clock();
  for (Mark mark{}; mark != Mark::count; mark = successor(mark)) {
    board.marks[raw(mark)] += times_reached(mark) - marks_before[raw(mark)];
  }
  if (!run || (options.check_determinism && !repeats_itself(seed, options, *run))) {
    ++board.failed;
    return;
  }
  fmt::print("seed {}: trace {:016x}, {} s, {} writes acknowledged, {} elections{}\n", seed,
             run->trace, to_millis(run->simulated) / 1000, run->writes_acknowledged, run->elections,
             run->losses_excused > 0 ? ", with an excused loss" : "");
  ++board.passed;
  board.with_excused_loss += run->losses_excused > 0 ? 1 : 0;
  board.writes_acknowledged += run->writes_acknowledged;
  board.transactions_committed += run->transactions_committed;
  board.elections += run->elections;
  board.simulated_millis += static_cast<std::uint64_t>(to_millis(run->simulated));
  board.cpu_ticks += static_cast<std::uint64_t>(ended - began);
}

void work(const SweepOptions& options, Board& board) {
  while (options.keep_going || board.failed == 0) {
    const std::uint64_t taken = board.seeds_taken++;
    if (taken > options.last_seed - options.first_seed) return;
    run_and_count(options.first_seed + taken, options, board);
    std::fflush(stdout);
  }
}

void start_worker(const SweepOptions& options, Board& board) {
  const pid_t child = ::fork();
  INVARIANT(child >= 0, "cannot start a worker");
  if (child > 0) return;
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  work(options, board);
  std::exit(0);
}

void work_in_processes(const SweepOptions& options, Board& board) {
  for (std::uint32_t job = 0; job < options.jobs; ++job) start_worker(options, board);
  for (int status = 0; ::wait(&status) > 0;) {
    if (status == 0) continue;
    ++board.failed;
    if (board.seeds_taken <= options.last_seed - options.first_seed) start_worker(options, board);
  }
}

bool report_marks(const Board& board) {
  bool all_reached = true;
  for (Mark mark{}; mark != Mark::count; mark = successor(mark)) {
    const std::uint64_t times = board.marks[raw(mark)];
    fmt::print("{:>10} {}\n", times > 0 ? std::to_string(times) : "never", name_of(mark));
    all_reached &= times > 0;
  }
  return all_reached;
}

void report_totals(const Board& board) {
  const double simulated = static_cast<double>(board.simulated_millis) / 1000;
  const double cpu = static_cast<double>(board.cpu_ticks) / CLOCKS_PER_SEC;
  fmt::print(
      "{} seeds passed, {} with an excused loss: {} writes acknowledged, {} transactions "
      "committed, {} elections, "
      "{:.0f} simulated seconds at {:.0f} a CPU second\n",
      board.passed.load(), board.with_excused_loss.load(), board.writes_acknowledged.load(),
      board.transactions_committed.load(), board.elections.load(), simulated,
      cpu > 0 ? simulated / cpu : 0);
}

}  // namespace

bool run_sweep(const SweepOptions& options) {
  void* shared =
      ::mmap(nullptr, sizeof(Board), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  INVARIANT(shared != MAP_FAILED, "cannot map memory for the sweep");
  Board& board = *new (shared) Board{};
  // In this process if that will do, where a debugger or a profiler expects it.
  options.jobs > 1 || options.keep_going ? work_in_processes(options, board) : work(options, board);
  if (board.failed > 0 && !options.keep_going) return false;
  if (options.first_seed == options.last_seed && !options.require_marks) return board.failed == 0;

  const bool lacks_marks = !report_marks(board) && options.require_marks;
  report_totals(board);
  if (board.failed > 0) fmt::print("FAILED: {} seeds\n", board.failed.load());
  if (lacks_marks) fmt::print("FAILED: some marks were never reached\n");
  return board.failed == 0 && !lacks_marks;
}

}  // namespace paceline::sim
