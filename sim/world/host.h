#pragma once

#include <string>
#include <vector>

#include "sim/world/scheduler.h"
#include "sim/world/sim_disk.h"

namespace paceline::sim {

class Network;
class Process;

// A machine: a name on the network, a disk, a wall clock and a power switch.
class Host {
 public:
  Host(std::string name, Scheduler& scheduler, Network& network);
  Host(const Host&) = delete;
  Host& operator=(const Host&) = delete;
  ~Host();

  const std::string& name() const { return name_; }
  SimDisk& disk() { return disk_; }
  Scheduler& scheduler() const { return scheduler_; }
  Network& network() const { return network_; }
  const std::vector<Process*>& processes() const { return processes_; }

  Timestamp wall_time() const;
  void shift_clock(Duration shift) { clock_error_ += shift; }
  void set_clock_error(Duration error) { clock_error_ = error; }

  // Its processes never run again, and its peers hear nothing, not even a close. Destroy the
  // processes before the power comes back.
  void cut_power(Loss loss = Loss::seeded);
  void power_on();
  bool is_up() const { return up_; }

 private:
  friend class Process;

  std::string name_;
  Scheduler& scheduler_;
  Network& network_;
  SimDisk disk_;
  std::vector<Process*> processes_;
  Duration clock_error_{};
  bool up_ = true;
};

}  // namespace paceline::sim
