#pragma once

#include <set>

#include "metadata/operator_calls.h"
#include "sim/check/operation_check.h"
#include "sim/run/client_process.h"

namespace paceline::sim {

// An operator's requests. Answers only go to the timeline: one may be lost, so callers watch the
// metadata for the effect, and ask again.
class Admin {
 public:
  explicit Admin(Stage& stage)
      : stage_(stage),
        client_(stage, stage.plan.client_hosts.front()),
        requests_{.accepts_loss = stage.plan.hazard == Hazard::unclean_election} {}

  const OperatorRequests& requests() const { return requests_; }

  void create_topic(const TopicPlan& topic);
  void delete_topic(const std::string& name, Uuid id);
  void set_min_isr(const std::string& topic, std::int32_t min_isr);
  void elect_preferred_leaders();
  void reassign(const std::string& topic, std::int32_t index,
                const std::optional<std::vector<NodeId>>& target);
  void set_throttle(std::optional<std::int64_t> bytes_per_second);
  void delete_records(const std::string& topic, std::int32_t index, Offset below);
  void lift_retention(const std::string& topic);

  void set_drained(NodeId broker, bool drained);
  void start_operation(StartOperationRequest request);
  void cancel_operation(const OperationRecord& operation);
  void force_election(const std::string& name, const ForceElectionRequest& request);

 private:
  template <typename Request, typename ErrorOf>
  void ask(const std::string& what, Request request, ErrorOf error_of);
  template <typename Request>
  void ask(const std::string& what, Request request);

  Stage& stage_;
  ClientProcess client_;
  std::set<std::string> open_questions_;
  OperatorRequests requests_;
};

}  // namespace paceline::sim
