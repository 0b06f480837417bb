#include "protocol/txn_offset_commit.h"
#include "api/group_call.h"
#include "api/handlers.h"
#include "protocol/offset_commit.h"

namespace paceline {
namespace {

constexpr std::int16_t first_txn_commit_with_abortable = 4;
constexpr std::int16_t first_txn_commit_that_adds = 5;
constexpr std::int16_t first_txn_commit_with_ids = 6;

OffsetCommitRequest as_plain_commit(const TxnOffsetCommitRequest& request) {
  OffsetCommitRequest plain{.group = request.group,
                            .generation = request.generation,
                            .member = request.member,
                            .instance = request.instance};
  for (const auto& topic : request.topics) {
    plain.topics.push_back({topic.name, topic.id});
    for (const auto& [index, offset, leader_epoch, metadata] : topic.partitions)
      plain.topics.back().partitions.push_back({index, offset, leader_epoch, metadata});
  }
  return plain;
}

ErrorCode as_txn_commit_error(ErrorCode error, std::int16_t version) {
  switch (error) {
    case ErrorCode::not_leader_or_follower:
    case ErrorCode::kafka_storage_error:
      return ErrorCode::not_coordinator;
    case ErrorCode::coordinator_load_in_progress:
      return version < 2 ? ErrorCode::coordinator_not_available : error;
    case ErrorCode::transaction_abortable:
      return version < first_txn_commit_with_abortable ? ErrorCode::invalid_txn_state : error;
    case ErrorCode::group_id_not_found:
    case ErrorCode::stale_member_epoch:
      return version < first_txn_commit_with_ids ? ErrorCode::illegal_generation : error;
    default:
      return error;
  }
}

void commit_in_transaction(Shard& shard, PartitionId partition, const Enlistment& enlistment,
                           OffsetCommitRequest request, Answer<OffsetCommitResponse> done) {
  const auto leader = shard.queries().find_leader({partition});
  if (!leader) return done(refusal(leader.error()));
  GroupCall commit = [producer = enlistment.producer, request = std::move(request),
                      done = std::move(done)](const Refusable<GroupTable*>& table) mutable {
    if (!table) return done(std::unexpected(table.error()));
    (*table)->commit(request, OffsetCommitRequest::api.max_version, std::move(done), producer);
  };
  shard.transaction_gate().enlist(
      **leader, enlistment,
      [&shard, partition, commit = std::move(commit)](const Refusable<>& admitted) mutable {
        admitted ? shard.group_coordinators().call(partition, std::move(commit))
                 : commit(std::unexpected(admitted.error()));
      });
}

}  // namespace

void handle(ApiContext& context, const TxnOffsetCommitRequest& request, const Exchange& exchange) {
  Answer<OffsetCommitResponse> reply =
      [exchange, topics = request.topics](const Refusable<OffsetCommitResponse>& outcome) {
        TxnOffsetCommitResponse response;
        for (std::size_t t = 0; t < topics.size(); ++t) {
          response.topics.push_back({topics[t].name, topics[t].id});
          for (std::size_t p = 0; p < topics[t].partitions.size(); ++p) {
            const ErrorCode error =
                outcome ? outcome->topics[t].partitions[p].error : outcome.error().code;
            response.topics.back().partitions.push_back(
                {topics[t].partitions[p].index, as_txn_commit_error(error, exchange.version())});
          }
        }
        exchange.reply(response);
      };
  if (request.group.empty()) return reply(refusal(ErrorCode::invalid_group_id));
  const auto target = route_of_group(context, request.group);
  if (!target) return reply(refusal(ErrorCode::not_coordinator));
  const Enlistment enlistment{std::make_shared<const std::string>(request.transactional_id),
                              {request.producer, request.epoch},
                              exchange.version() >= first_txn_commit_that_adds};
  context.on_shard(
      target->shard,
      [partition = target->partition, enlistment, plain = as_plain_commit(request),
       done = context.reply_from(target->shard, std::move(reply))](Shard& shard) mutable {
        commit_in_transaction(shard, partition, enlistment, std::move(plain), std::move(done));
      });
}

}  // namespace paceline
