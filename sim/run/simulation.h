#pragma once

#include "sim/faults/fault_injector.h"
#include "sim/run/access_workload.h"
#include "sim/run/group_workload.h"
#include "sim/run/inspections.h"
#include "sim/run/keyed_workload.h"
#include "sim/run/transaction_workload.h"

namespace paceline::sim {

struct RunSummary {
  std::uint64_t trace = 0;
  Duration simulated{};
  std::uint64_t writes_acknowledged = 0;
  std::uint64_t transactions_committed = 0;
  std::uint64_t elections = 0;
  std::uint64_t losses_excused = 0;
};

// One seed: a cluster and its clients under faults, and then healed and audited.
class Simulation {
 public:
  Simulation(std::uint64_t seed, bool verbose, bool with_transactions);

  Result<RunSummary> run(Duration time_under_faults);

  const Plan& plan() const { return stage_.plan; }
  const Timeline& timeline() const { return stage_.timeline; }

 private:
  Result<> take_step();
  Result<> settle();
  RunSummary summary() const;

  Stage stage_;
  Cluster cluster_;
  Admin admin_;
  std::deque<TopicWorkload> topics_;
  std::optional<KeyedWorkload> keyed_;
  std::optional<GroupWorkload> group_;
  std::optional<TransactionWorkload> transactions_;
  std::optional<AccessWorkload> access_;
  Inspections inspections_{stage_, cluster_};
  OperationCheck operation_check_{admin_.requests()};
  FaultInjector faults_;
};

}  // namespace paceline::sim
