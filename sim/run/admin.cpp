#include "sim/run/admin.h"

#include "base/text.h"
#include "protocol/alter_partition_reassignments.h"
#include "protocol/create_topics.h"
#include "protocol/delete_records.h"
#include "protocol/delete_topics.h"
#include "protocol/elect_leaders.h"
#include "protocol/incremental_alter_configs.h"

namespace paceline::sim {
namespace {

constexpr std::int32_t request_timeout_ms = 1500;

}  // namespace

template <typename Request, typename ErrorOf>
void Admin::ask(const std::string& what, Request request, ErrorOf error_of) {
  if (!open_questions_.insert(what).second) return;
  const std::string& host = client_.process.host().name();
  stage_.timeline.add(host, what);
  client_.cluster.prefer_another_broker();
  client_.cluster.ask(std::move(request), {}, [=, this](const auto& response) {
    open_questions_.erase(what);
    const std::string answer = response ? name_of(error_of(*response)) : response.error().message;
    stage_.timeline.add(host, fmt::format("{}: {}", what, answer));
  });
}

template <typename Request>
void Admin::ask(const std::string& what, Request request) {
  ask(what, std::move(request), [](const auto& response) { return response.error; });
}

void Admin::create_topic(const TopicPlan& topic) {
  CreateTopicsRequest request{.timeout_ms = request_timeout_ms};
  request.topics.push_back({.name = topic.name,
                            .partition_count = topic.partitions,
                            .replication_factor = topic.replication_factor});
  for (const auto& [name, value] : topic.settings()) {
    request.topics.back().configs.push_back({name, value});
  }
  ask("create " + topic.name, std::move(request),
      [](const auto& response) { return response.topics.at(0).error; });
}

// By id, so that a request which is held up cannot delete a later topic of the same name.
void Admin::delete_topic(const std::string& name, Uuid id) {
  DeleteTopicsRequest request{.timeout_ms = request_timeout_ms};
  request.topics.push_back({.id = id});
  ask("delete " + name, std::move(request),
      [](const auto& response) { return response.topics.at(0).error; });
}

void Admin::set_min_isr(const std::string& topic, std::int32_t min_isr) {
  IncrementalAlterConfigsRequest request;
  request.resources.push_back({.type = ResourceType::topic, .name = topic});
  request.resources.back().configs.push_back(
      {"min.insync.replicas", ConfigOperation::set, std::to_string(min_isr)});
  ask(fmt::format("set min ISR of {} to {}", topic, min_isr), std::move(request),
      [](const auto& response) { return response.resources.at(0).error; });
}

void Admin::elect_preferred_leaders() {
  ask("elect preferred leaders",
      ElectLeadersRequest{.type = ElectionType::preferred, .timeout_ms = request_timeout_ms});
}

void Admin::reassign(const std::string& topic, std::int32_t index,
                     const std::optional<std::vector<NodeId>>& target) {
  std::set<std::size_t>& factors = requests_.reassignments[fmt::format("{}-{}", topic, index)];
  if (target) factors.insert(target->size());
  AlterPartitionReassignmentsRequest request{.timeout_ms = request_timeout_ms};
  request.topics.push_back({topic, {{index, target}}});
  ask(target ? fmt::format("move {}-{} to [{}]", topic, index, join(*target))
             : fmt::format("cancel the move of {}-{}", topic, index),
      std::move(request), [](const auto& response) {
        return response.topics.empty() ? response.error : response.topics[0].partitions.at(0).error;
      });
}

void Admin::set_throttle(std::optional<std::int64_t> bytes_per_second) {
  IncrementalAlterConfigsRequest request;
  request.resources.push_back({.type = ResourceType::broker});
  for (const char* name :
       {"leader.replication.throttled.rate", "follower.replication.throttled.rate"}) {
    request.resources.back().configs.push_back(
        {name, bytes_per_second ? ConfigOperation::set : ConfigOperation::remove,
         std::to_string(bytes_per_second.value_or(0))});
  }
  ask(bytes_per_second ? fmt::format("throttle to {}", *bytes_per_second) : "lift the throttle",
      std::move(request), [](const auto& response) { return response.resources.at(0).error; });
}

void Admin::delete_records(const std::string& topic, std::int32_t index, Offset below) {
  DeleteRecordsRequest request{.topics = {{topic, {{index, below}}}},
                               .timeout_ms = request_timeout_ms};
  ask(fmt::format("delete {}-{} below {}", topic, index, below), std::move(request),
      [](const auto& response) { return response.topics.at(0).partitions.at(0).error; });
}

void Admin::lift_retention(const std::string& topic) {
  IncrementalAlterConfigsRequest request;
  request.resources.push_back({.type = ResourceType::topic, .name = topic});
  for (const char* name : {"retention.bytes", "retention.ms"})
    request.resources.back().configs.push_back({name, ConfigOperation::set, "-1"});
  ask("lift the retention of " + topic, std::move(request),
      [](const auto& response) { return response.resources.at(0).error; });
}

void Admin::set_drained(NodeId broker, bool drained) {
  if (!drained) requests_.reprieved.insert(broker);
  ask(fmt::format("{} broker {}", drained ? "drain" : "undrain", broker),
      SetDrainedRequest{broker, drained});
}

void Admin::start_operation(StartOperationRequest request) {
  const auto& broker = request.operation.broker;
  const std::string what =
      fmt::format("{} in {} moves", broker ? fmt::format("decommission {}", *broker) : "rebalance",
                  request.moves.size());
  ask(what, std::move(request));
}

void Admin::cancel_operation(const OperationRecord& operation) {
  if (operation.broker) requests_.reprieved.insert(*operation.broker);
  const Timestamp started_at = operation.started_at;
  ask(fmt::format("cancel the operation of {}", started_at), CancelOperationRequest{started_at});
}

void Admin::force_election(const std::string& name, const ForceElectionRequest& request) {
  requests_.accepts_loss = true;
  ask(fmt::format("force broker {} to lead {}", request.broker, name), request);
}

}  // namespace paceline::sim
