#include "controller/calls.h"

#include "controller/configs.h"
#include "controller/elections.h"
#include "controller/membership.h"
#include "controller/operations.h"
#include "controller/partition_change.h"
#include "controller/reassignments.h"
#include "controller/topics.h"
#include "protocol/allocate_producer_ids.h"
#include "protocol/raise_log_starts.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

namespace paceline {
namespace {

AllocateProducerIdsResponse decide(Draft& draft, const AllocateProducerIdsRequest& request) {
  ClusterRecord cluster = draft.image().cluster();
  const ProducerId first = cluster.next_producer_id;
  cluster.next_producer_id = ProducerId{raw(first) + std::max(request.count, 0)};
  draft.put(cluster);
  return {first};
}

RaiseLogStartsResponse decide(Draft& draft, const RaiseLogStartsRequest& request) {
  RaiseLogStartsResponse response;
  for (const auto& [partition, leader_epoch, offset] : request.starts) {
    const PartitionRecord* record = draft.image().find_partition(partition);
    // After an unclean election the same offsets may hold other records.
    if (record == nullptr || record->leader_epoch != leader_epoch || raw(offset) > INT64_MAX / 2) {
      response.errors.push_back(ErrorCode::not_leader_or_follower);
      continue;
    }
    PartitionChange change(draft, *record, ChangeCause::records_deleted);
    change.delete_below(offset);
    change.commit();
    response.errors.push_back(ErrorCode::none);
  }
  return response;
}

template <typename Request>
  requires requires(Draft& draft, const Request& request) { carry_out(draft, request); }
typename Request::Response decide(Draft& draft, const Request& request) {
  typename Request::Response response;
  if (const Refusable<> done = carry_out(draft, request); !done)
    set_refusal(response, done.error());
  return response;
}

template <typename Request, typename... Others>
Result<PendingCall> parse_as_one_of(const Call& call) {
  if (call.api_key == Request::api.key && call.version <= Request::api.max_version) {
    const Encoding encoding = Request::api.at(call.version);
    const auto request = std::make_shared<const Request>(TRY(decode<Request>(call.body, encoding)));
    PendingCall pending{[=](Draft& draft) { return encode(decide(draft, *request), encoding); }};
    if constexpr (std::same_as<Request, CreateTopicsRequest>) {
      pending.wants_more_brokers = [=](const Image& image) {
        return wants_more_brokers(image, *request);
      };
    }
    pending.is_seen_by_clients = !std::same_as<Request, AllocateProducerIdsRequest>;
    return pending;
  }
  if constexpr (sizeof...(Others) > 0) {
    return parse_as_one_of<Others...>(call);
  } else {
    return failure("a call with the unknown key {} or version {}", call.api_key, call.version);
  }
}

}  // namespace

Result<PendingCall> parse_call(const Call& call) {
  return parse_as_one_of<CreateTopicsRequest, CreatePartitionsRequest, DeleteTopicsRequest,
                         AlterConfigsRequest, IncrementalAlterConfigsRequest, ElectLeadersRequest,
                         AlterPartitionReassignmentsRequest, UnregisterBrokerRequest,
                         RaiseLogStartsRequest, AllocateProducerIdsRequest, SetDrainedRequest,
                         StartOperationRequest, CancelOperationRequest, ForceElectionRequest>(call);
}

}  // namespace paceline
