#include <set>

#include "api/after_failover.h"
#include "api/audit.h"
#include "api/cluster_view.h"
#include "api/handlers.h"
#include "base/ranges.h"
#include "protocol/create_topics.h"
#include "protocol/internal_topics.h"
#include "protocol/metadata.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

using TopicResult = MetadataResponse::Topic;
using CreationErrors = std::map<std::string, ErrorCode>;

// The client's other requests wait behind this one. If time runs out, it asks again.
constexpr Duration creation_timeout = 3s;
constexpr std::size_t most_topics_created_at_once = 100;

bool asks_by_id(const MetadataRequest::Topic& topic) { return !topic.id.is_zero() || !topic.name; }

CreateTopicsRequest topics_to_create(const ApiContext& context, const MetadataRequest& request) {
  CreateTopicsRequest creation;
  if (!request.topics || !request.allow_auto_creation || !context.shard().has_controller() ||
      !context.settings.layers().flag("auto.create.topics.enable")) {
    return creation;
  }
  std::set<std::string> names;
  for (const auto& wanted : *request.topics) {
    const std::string name = wanted.name.value_or("");
    if (!asks_by_id(wanted) && context.image().find_topic(name) == nullptr &&
        check_topic_name(name) && name != transactions_topic &&
        names.size() < most_topics_created_at_once && names.insert(name).second) {
      creation.topics.push_back({name});
    }
  }
  return creation;
}

TopicResult describe(const Image& image, const Topic& topic, bool with_operations) {
  TopicResult result{.name = topic.name, .id = topic.id, .is_internal = is_internal(image, topic)};
  if (with_operations) result.authorized_operations = all_topic_operations;
  result.partitions.reserve(static_cast<std::size_t>(topic.partition_count));
  for (std::int32_t index = 0; index < topic.partition_count; ++index) {
    const PartitionRecord& record = image.partition(topic, index);
    result.partitions.push_back({record.leader ? ErrorCode::none : ErrorCode::leader_not_available,
                                 index, record.leader, record.leader_epoch, record.replicas,
                                 record.isr, offline_replicas(image, record)});
  }
  return result;
}

TopicResult missing(const MetadataRequest::Topic& wanted, const CreationErrors& creation_errors) {
  if (asks_by_id(wanted)) return {.error = ErrorCode::unknown_topic_id, .id = wanted.id};
  const std::string name = wanted.name.value_or("");
  if (!check_topic_name(name)) return {ErrorCode::invalid_topic_exception, name};
  const ErrorCode* error = find_in(creation_errors, name);
  return {error != nullptr ? *error : ErrorCode::unknown_topic_or_partition, name};
}

MetadataResponse answer(const ApiContext& context, const MetadataRequest& request,
                        const Exchange& exchange, const CreationErrors& creation_errors) {
  const Image& image = context.image();
  MetadataResponse response{.cluster_id = image.cluster().id,
                            .controller = controller_for_clients(image)};
  if (request.include_cluster_operations) response.authorized_operations = all_cluster_operations;
  for (const BrokerAddress& broker : brokers_for_clients(image, exchange.listener()))
    response.brokers.push_back({broker.id, broker.host, broker.port, broker.rack});
  if (!request.topics || (exchange.version() == 0 && request.topics->empty())) {
    image.for_each_topic([&](const Topic& topic) {
      response.topics.push_back(describe(image, topic, request.include_topic_operations));
    });
    return response;
  }
  // Each topic once, or a small request could ask for a huge reply.
  std::set<std::pair<Uuid, std::string>> seen;
  for (const auto& wanted : *request.topics) {
    const std::string name = asks_by_id(wanted) ? "" : wanted.name.value_or("");
    if (!seen.emplace(wanted.id, name).second) continue;
    const Topic* topic = asks_by_id(wanted) ? image.find_topic(wanted.id) : image.find_topic(name);
    response.topics.push_back(topic != nullptr
                                  ? describe(image, *topic, request.include_topic_operations)
                                  : missing(wanted, creation_errors));
  }
  return response;
}

}  // namespace

void handle(ApiContext& context, const MetadataRequest& request, const Exchange& exchange) {
  CreateTopicsRequest creation = topics_to_create(context, request);
  if (creation.topics.empty()) {
    return exchange.hold(std::make_shared<AfterFailover>(context, [&context, request, exchange] {
      exchange.reply(answer(context, request, exchange, {}));
    }));
  }
  if (context.is_secured)
    context.logger.info("{} asks for CreateTopics by way of Metadata: {}",
                        exchange.identity().describe(), change_asked_by(creation).value_or(""));
  context.controller.call(
      context.loop(), creation, creation_timeout,
      [&context, request, exchange](const std::optional<CreateTopicsResponse>& created) {
        CreationErrors errors;
        for (const auto& topic : created.value_or(CreateTopicsResponse{}).topics) {
          if (topic.error != ErrorCode::none && topic.error != ErrorCode::topic_already_exists)
            errors[topic.name] = topic.error;
        }
        exchange.reply(answer(context, request, exchange, errors));
      });
}

}  // namespace paceline
