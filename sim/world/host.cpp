#include "sim/world/host.h"

#include "sim/world/network.h"
#include "sim/world/process.h"

namespace paceline::sim {

Host::Host(std::string name, Scheduler& scheduler, Network& network)
    : name_(std::move(name)),
      scheduler_(scheduler),
      network_(network),
      disk_(scheduler.random().next()) {
  network_.attach(*this);
}

Host::~Host() { INVARIANT(processes_.empty(), "a process on {} outlived the world", name_); }

Timestamp Host::wall_time() const {
  constexpr Duration first_of_2025 = 1'735'689'600s;
  return Timestamp{
      to_millis(first_of_2025 + (scheduler_.now() - Scheduler::origin) + clock_error_)};
}

void Host::cut_power(Loss loss) {
  up_ = false;
  for (Process* process : processes_) process->pause();
  network_.forget_connections_of(*this);
  disk_.cut_power(loss);
}

void Host::power_on() {
  if (up_) return;
  INVARIANT(processes_.empty(), "a process on {} outlived a power cut", name_);
  up_ = true;
  network_.retransmit();
}

}  // namespace paceline::sim
