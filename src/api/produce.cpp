#include "protocol/produce.h"
#include "api/cluster_view.h"
#include "api/guard.h"
#include "api/handlers.h"
#include "api/scatter.h"
#include "api/throttle.h"
#include "protocol/internal_topics.h"

namespace paceline {
namespace {

using ProducedPartition = ProduceResponse::Topic::Partition;

constexpr std::int16_t first_produce_with_ids = 13;
constexpr std::int16_t first_produce_with_abortable = 11;
constexpr std::int16_t first_produce_that_adds = 12;

struct Write {
  PartitionId partition;
  Append append;
};

Refusal lacks_transactional_id() {
  return {ErrorCode::transactional_id_authorization_failed,
          "A transactional batch needs a transactional id that its producer may write to."};
}

// Null if there is none, or the caller may not use it.
SharedId usable_id_of(ApiContext& context, const ProduceRequest& request,
                      const Exchange& exchange) {
  const auto& id = request.transactional_id;
  const bool may_use =
      id && (!context.security.authorizer().is_on ||
             Guard(context, exchange.identity(), "Produce")
                 .may(AclOperation::write, AclResourceType::transactional_id, *id));
  return may_use ? std::make_shared<const std::string>(*id) : nullptr;
}

Refusable<Append> prepare(const ProduceRequest& request,
                          const ProduceRequest::Topic::Partition& partition, std::int16_t version,
                          const SharedId& transactional_id) {
  const Acks acks{request.acks};
  if (acks != Acks::all && acks != Acks::none && acks != Acks::leader) {
    return refuse(ErrorCode::invalid_required_acks, "acks must be 0, 1 or -1, not {}.",
                  request.acks);
  }
  const Bytes records = partition.records ? partition.records->flatten() : Bytes{};
  Append append{TRY(extract_produced_batch(records, version)), acks,
                from_millis(request.timeout_ms)};
  const BatchHeader& header = append.batch.header;
  // A marker is refused later, with the other batches that no client may write.
  if (!header.is_transactional() || header.is_marker() || !header.is_idempotent()) return append;
  if (!transactional_id) return std::unexpected(lacks_transactional_id());
  append.transaction = {transactional_id,
                        {header.producer, header.producer_epoch},
                        version >= first_produce_that_adds};
  return append;
}

void describe(const AppendResult& outcome, ProducedPartition& result, std::int16_t version) {
  if (outcome) {
    result.base_offset = outcome->base_offset;
    result.log_append_time = outcome->log_append_time;
    result.log_start = outcome->log_start;
    return;
  }
  result.error = outcome.error().code;
  // Every producer retries this one.
  if (result.error == ErrorCode::coordinator_not_available)
    result.error = ErrorCode::not_enough_replicas;
  if (result.error == ErrorCode::transaction_abortable && version < first_produce_with_abortable)
    result.error = ErrorCode::invalid_txn_state;
  if (!outcome.error().message.empty()) result.message = outcome.error().message;
  for (const std::int32_t index : outcome.error().bad_records)
    result.record_errors.push_back({index, result.message});
}

template <typename Predicate>
bool any_error(const ProduceResponse& response, Predicate matches) {
  return std::ranges::any_of(response.topics, [&](const auto& topic) {
    return std::ranges::any_of(topic.partitions, matches, &ProducedPartition::error);
  });
}

void finish(const ApiContext& context, const Exchange& exchange, Acks acks,
            const ProduceResponse& response) {
  if (acks == Acks::none) {
    // Losing the connection is the only sign that such a producer can be given.
    if (any_error(response, [](ErrorCode error) { return error != ErrorCode::none; }))
      exchange.then_close();
    return exchange.finish_silently();
  }
  // Cut off like this, we may have been replaced without knowing it. Java clients look for a new
  // leader when they lose a connection, but not on this error.
  if (!context.shard().has_controller() && exchange.connection_age() >= 1s &&
      any_error(response,
                [](ErrorCode error) { return error == ErrorCode::not_enough_replicas; })) {
    exchange.then_close();
  }
  exchange.reply(response);
}

}  // namespace

void handle(ApiContext& context, const ProduceRequest& request, const Exchange& exchange) {
  const bool by_id = exchange.version() >= first_produce_with_ids;
  ProduceResponse response;
  Scatter<Write, AppendResult> writes;
  absl::InlinedVector<PartitionId, 4> targets;
  std::size_t bytes = 0;
  const SharedId transactional_id = usable_id_of(context, request, exchange);
  for (const auto& wanted : request.topics) {
    const Topic* topic =
        by_id ? context.image().find_topic(wanted.id) : context.image().find_topic(wanted.name);
    // By name it is denied whether or not it exists, which would otherwise show.
    const bool is_denied = (topic != nullptr || !by_id) &&
                           !may_use_topic(context, exchange, AclOperation::write,
                                          topic != nullptr ? topic->name : wanted.name, "Produce");
    if (topic != nullptr && !is_denied &&
        (Acks{request.acks} == Acks::none || Acks{request.acks} == Acks::leader))
      context.shard().weak_writes().note(topic->id, request.acks, exchange.client_id(),
                                         context.loop().wall_time());
    auto& results =
        response.topics.emplace_back(ProduceResponse::Topic{wanted.name, wanted.id}).partitions;
    results.reserve(wanted.partitions.size());
    for (const auto& partition : wanted.partitions) {
      ProducedPartition& result = results.emplace_back(ProducedPartition{.index = partition.index});
      const auto target = route(context, topic, partition.index, by_id);
      bytes += partition.records ? partition.records->size() : 0;
      if (is_denied && request.transactional_id && !transactional_id) {
        set_refusal(result, lacks_transactional_id());
      } else if (is_denied) {
        result.error = ErrorCode::topic_authorization_failed;
      } else if (!target) {
        result.error = target.error();
      } else if (is_internal(context.image(), *topic)) {
        set_refusal(result, {ErrorCode::invalid_topic_exception,
                             "Only brokers may write to an internal topic."});
      } else if (auto append = prepare(request, partition, exchange.version(), transactional_id)) {
        writes.add(target->shard, {target->partition, std::move(*append)});
        targets.push_back(target->partition);
      } else {
        set_refusal(result, append.error());
      }
    }
  }
  std::move(writes).run_each(
      context,
      [](Shard& shard, Write write, Callback<AppendResult> done) {
        shard.append(write.partition, std::move(write.append), std::move(done));
      },
      [&context, exchange, acks = Acks{request.acks}, bytes,
       quota = quota_of(context, exchange, &QuotaRecord::produce_rate),
       targets = std::move(targets),
       response = std::move(response)](std::vector<AppendResult> outcomes) mutable {
        const PartitionId* target = targets.data();
        fill_in(response, outcomes, [&](ProducedPartition& result, const AppendResult& outcome) {
          describe(outcome, result, exchange.version());
          if (result.error == ErrorCode::not_leader_or_follower) {
            result.current_leader = hint_leader(context.image(), *target, exchange.listener(),
                                                response.leader_addresses);
          }
          ++target;
        });
        if (!quota) return finish(context, exchange, acks, response);
        charge(
            context, exchange, *quota, bytes, /*can_withhold=*/false,
            [&context, exchange, acks, response = std::move(response)](Throttle throttle) mutable {
              response.throttle_ms = throttle.millis;
              finish(context, exchange, acks, response);
            });
      });
}

}  // namespace paceline
