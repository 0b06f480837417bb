#include "cli/lab.h"

#include "base/text.h"
#include "cli/blocking_client.h"
#include "protocol/create_topics.h"
#include "protocol/incremental_alter_configs.h"

namespace paceline {
namespace {

Result<std::string> text_in(const Json& body, const char* name) {
  if (!body.contains(name) || !body[name].is_string()) return failure("{} must be a string", name);
  return body[name].get<std::string>();
}

Result<std::int32_t> number_in(const Json& body, const char* name, std::int32_t lowest,
                               std::int32_t highest = INT32_MAX) {
  if (!body.contains(name) || !body[name].is_number_integer() || body[name] < lowest ||
      body[name] > highest)
    return failure("{} must be a whole number from {} to {}", name, lowest, highest);
  return body[name].get<std::int32_t>();
}

}  // namespace

Lab::Lab(Loop& loop, std::deque<DevMember>& members, std::function<bool()> is_open)
    : members_(members),
      is_open_(std::move(is_open)),
      collector_(loop),
      admins_(loop, {.client_id = "paceline-lab"}),
      producer_(loop, collector_),
      router_({}),
      cluster_routes_(loop, collector_, router_, true),
      server_(loop, [this](const HttpRequest& request, Respond respond) {
        router_.handle(request, std::move(respond));
      }) {
  router_.get("/api/lab", [this](const Query& /*query*/, Respond& respond) -> Result<> {
    respond(HttpResponse::of(processes()));
    return {};
  });
  router_.post("/api/lab/fault", std::bind_front(&Lab::give_fault, this));
  router_.post("/api/lab/topic", std::bind_front(&Lab::create_topic, this));
  router_.post("/api/lab/settings", std::bind_front(&Lab::change_settings, this));
  router_.post("/api/lab/produce", std::bind_front(&Lab::produce, this));
}

Result<Endpoint> Lab::listen(Endpoint endpoint, bool may_move) {
  Result<> listening = server_.listen(endpoint);
  if (!listening && may_move) listening = server_.listen({endpoint.host, 0});
  if (!listening)
    return failure("{}; choose another port with --http-port", listening.error().message);
  endpoint.port = server_.port();
  return endpoint;
}

Json Lab::processes() const {
  Json brokers = Json::array();
  for (const DevMember& member : members_) {
    if (!member.node().is_controller)
      brokers.push_back({{"id", member.node().id}, {"process", member.condition()}});
  }
  return {{"brokers", std::move(brokers)}};
}

Result<> Lab::give_fault(const Json& body, Respond& respond) {
  const NodeId id{TRY(number_in(body, "broker", 1))};
  const std::string action = TRY(text_in(body, "action"));
  const auto member =
      std::ranges::find(members_, id, [](const DevMember& each) { return each.node().id; });
  const auto* const fault = std::ranges::find(all_faults, action, &Fault::name);
  if (member == members_.end()) return failure("this cluster has no node {}", id);
  if (fault == all_faults.end()) return failure("{} is not an action", quoted(action));
  if (!is_open_()) return failure("the cluster is starting or stopping");
  TRY(member->apply(fault->kind));
  respond(HttpResponse::of(processes()));
  return {};
}

template <typename Request, typename Outcome>
void Lab::ask_controller(Request request, Outcome outcome_of, Respond respond) {
  const auto broker = std::ranges::find(members_, "running", &DevMember::condition);
  if (broker == members_.end() || broker->node().is_controller)
    return respond(
        HttpResponse::error(HttpStatus::unavailable, "no broker is running at full speed"));
  admins_.to(broker->node().endpoint)
      .send(std::move(request), 10s,
            [outcome_of, respond = std::move(respond)](
                const Answered<typename Request::Response>& answer) mutable {
              if (!answer)
                return respond(
                    HttpResponse::error(HttpStatus::unavailable, answer.error().error.message));
              const Result<> outcome = outcome_of(*answer);
              respond(outcome
                          ? HttpResponse::of(Json::object())
                          : HttpResponse::error(HttpStatus::bad_request, outcome.error().message));
            });
}

Result<> Lab::create_topic(const Json& body, Respond& respond) {
  CreateTopicsRequest request{.timeout_ms = 5000};
  request.topics.push_back({.name = TRY(text_in(body, "topic"))});
  // Named, so that a broker which is down at the moment gets its replica all the same.
  auto& replicas = request.topics.back().assignments.emplace_back().replicas;
  for (const DevMember& member : members_) {
    if (!member.node().is_controller && replicas.size() < 3) replicas.push_back(member.node().id);
  }
  const auto outcome_of = [](const CreateTopicsResponse& response) -> Result<> {
    for (const auto& topic : response.topics) {
      if (topic.error != ErrorCode::topic_already_exists)
        TRY(check_response(topic.error, topic.message));
    }
    return {};
  };
  ask_controller(std::move(request), outcome_of, std::move(respond));
  return {};
}

Result<> Lab::change_settings(const Json& body, Respond& respond) {
  IncrementalAlterConfigsRequest request;
  request.resources.push_back({.type = ResourceType::topic, .name = TRY(text_in(body, "topic"))});
  auto& configs = request.resources.back().configs;
  if (body.contains("min_isr")) {
    const std::int32_t min_isr = TRY(number_in(body, "min_isr", 1));
    configs.push_back({"min.insync.replicas", ConfigOperation::set, std::to_string(min_isr)});
  }
  if (body.contains("unclean_election")) {
    if (!body["unclean_election"].is_boolean())
      return failure("unclean_election must be true or false");
    configs.push_back(
        {"unclean.leader.election.enable", ConfigOperation::set, body["unclean_election"].dump()});
  }
  const auto outcome_of = [](const IncrementalAlterConfigsResponse& response) -> Result<> {
    for (const auto& resource : response.resources)
      TRY(check_response(resource.error, resource.message));
    return {};
  };
  ask_controller(std::move(request), outcome_of, std::move(respond));
  return {};
}

Result<> Lab::produce(const Json& body, Respond& respond) {
  LabWrite write;
  write.topic = TRY(text_in(body, "topic"));
  write.partition = TRY(number_in(body, "partition", 0));
  write.count = TRY(number_in(body, "count", 1, 1000));
  const std::string acks = TRY(text_in(body, "acks"));
  if (acks != "0" && acks != "1" && acks != "all")
    return failure("acks must be 0, 1 or all, not {}", quoted(acks));
  write.acks = static_cast<std::int16_t>(parse_integer(acks).value_or(-1));
  producer_.send(write, std::move(respond));
  return {};
}

}  // namespace paceline
