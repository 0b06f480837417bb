#pragma once

#include <set>

#include "sim/run/client_process.h"

namespace paceline::sim {

// An operator's requests. Answers only go to the timeline: one may be lost, so callers watch the
// metadata for the effect, and ask again.
class Admin {
 public:
  explicit Admin(Stage& stage) : stage_(stage), client_(stage, stage.plan.client_hosts.front()) {}

  void create_topic(const TopicPlan& topic);
  void delete_topic(const std::string& name, Uuid id);
  void set_min_isr(const std::string& topic, std::int32_t min_isr);
  void elect_preferred_leaders();
  void reassign(const std::string& topic, std::int32_t index,
                const std::optional<std::vector<NodeId>>& target);
  void set_throttle(std::optional<std::int64_t> bytes_per_second);
  void delete_records(const std::string& topic, std::int32_t index, Offset below);

 private:
  template <typename Request, typename ErrorOf>
  void ask(const std::string& what, Request request, ErrorOf error_of);

  Stage& stage_;
  ClientProcess client_;
  std::set<std::string> open_questions_;
};

}  // namespace paceline::sim
