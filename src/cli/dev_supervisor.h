#pragma once

#include "cli/dev_plan.h"
#include "cli/lab.h"
#include "client/broker_pool.h"
#include "io/disk.h"
#include "platform/process.h"
#include "protocol/metadata.h"

namespace paceline {

// Starts the nodes of a plan, says when they are ready or have died, and stops them on a signal.
class DevSupervisor {
 public:
  DevSupervisor(EpollLoop& loop, Disk& disk, DevPlan plan, bool prints_json);

  // Returns once every node has ended.
  Result<> run();

 private:
  enum class Phase : std::uint8_t { starting, running, stopping_brokers, stopping_controller };
  void probe_brokers();
  void brief_lab();
  bool lists_every_broker(const MetadataResponse& metadata) const;
  void announce();

  void on_signal(int signal);
  void on_death(DevMember& member, const DevMember::Death& death);
  void begin_stop(Result<> outcome);
  void stop_nodes(Phase phase);
  bool is_being_stopped(const DevMember& member) const;
  void continue_stop();
  void kill_stragglers();

  EpollLoop& loop_;
  Disk& disk_;
  DevPlan plan_;
  bool prints_json_;
  SignalWatcher signals_;
  std::deque<DevMember> members_;  // In the order of the plan.
  Phase phase_ = Phase::starting;
  Result<> outcome_;
  Instant stop_began_;

  std::optional<BrokerPool> probes_;  // While starting.
  std::size_t brokers_ready_ = 0;
  Timer next_probe_;
  Timer slow_start_;
  Timer stop_deadline_;
  Lab lab_;
  Endpoint console_;
};

}  // namespace paceline
