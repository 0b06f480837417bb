#include "sim/run/failure_report.h"

#include <csignal>
#include <cstdio>
#include <cstring>

namespace paceline::sim {
namespace {

constexpr std::array fatal_signals{SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};

const FailureReport* current_report = nullptr;
std::array<struct sigaction, fatal_signals.size()> earlier_actions;

void restore_signals() {
  for (std::size_t i = 0; i < fatal_signals.size(); ++i) {
    ::sigaction(fatal_signals[i], &earlier_actions[i], nullptr);
  }
}

// On return the fault strikes again, and then a sanitizer or the default action has its turn.
void on_fatal_signal(int signal) {
  restore_signals();
  current_report->print(::strsignal(signal));
}

}  // namespace

FailureReport::FailureReport(const Simulation& simulation, std::uint64_t seed,
                             const SweepOptions& options)
    : simulation_(simulation), seed_(seed), options_(options) {
  current_report = this;
  struct sigaction action{};
  action.sa_handler = on_fatal_signal;
  for (std::size_t i = 0; i < fatal_signals.size(); ++i) {
    ::sigaction(fatal_signals[i], &action, &earlier_actions[i]);
  }
  on_invariant_failure([this](std::string_view failure) {
    restore_signals();
    print(failure);
  });
}

FailureReport::~FailureReport() {
  on_invariant_failure(nullptr);
  restore_signals();
}

void FailureReport::print(std::string_view failure) const {
  if (!options_.verbose && !options_.keep_going) {
    for (const std::string& line : simulation_.plan().describe()) fmt::print("{}\n", line);
    for (const std::string& line : simulation_.timeline().recent_lines()) fmt::print("{}\n", line);
  }
  fmt::print("FAILED: seed {}: {}\n", seed_, failure);
  if (!options_.keep_going) {
    fmt::print("Replay with: paceline-sim --seed {} --seconds {}{} --verbose\n", seed_,
               options_.seconds, options_.with_transactions ? " --transactions" : "");
  }
  std::fflush(stdout);
}

}  // namespace paceline::sim
