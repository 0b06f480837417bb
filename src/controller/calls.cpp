#include "controller/calls.h"

#include "controller/access_changes.h"
#include "controller/configs.h"
#include "controller/elections.h"
#include "controller/membership.h"
#include "controller/operations.h"
#include "controller/partition_change.h"
#include "controller/reassignments.h"
#include "controller/topics.h"
#include "protocol/allocate_producer_ids.h"
#include "protocol/describe_quorum.h"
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

template <typename... Requests>
struct CallSet {
  static Result<PendingCall> parse(const Call& call) { return parse_as_one_of<Requests...>(call); }
  static std::vector<ControllerActive::KnownCall> list() {
    return {{Requests::api.key, Requests::api.max_version}...};
  }
};

using DecidedCalls =
    CallSet<CreateTopicsRequest, CreatePartitionsRequest, DeleteTopicsRequest, AlterConfigsRequest,
            IncrementalAlterConfigsRequest, ElectLeadersRequest, AlterPartitionReassignmentsRequest,
            UnregisterBrokerRequest, RaiseLogStartsRequest, AllocateProducerIdsRequest,
            SetDrainedRequest, StartOperationRequest, CancelOperationRequest, ForceElectionRequest,
            CreateAclsRequest, DeleteAclsRequest, AlterUserScramCredentialsRequest,
            AlterClientQuotasRequest>;

// Of a controller that announces none. Nothing is ever added here.
constexpr std::pair<std::int16_t, std::int16_t> first_calls[] = {
    {CreateTopicsRequest::api.key, 7},
    {CreatePartitionsRequest::api.key, 3},
    {DeleteTopicsRequest::api.key, 6},
    {AlterConfigsRequest::api.key, 2},
    {IncrementalAlterConfigsRequest::api.key, 1},
    {ElectLeadersRequest::api.key, 2},
    {AlterPartitionReassignmentsRequest::api.key, 1},
    {UnregisterBrokerRequest::api.key, 0},
    {RaiseLogStartsRequest::api.key, 0},
    {AllocateProducerIdsRequest::api.key, 0},
    {DescribeQuorumRequest::api.key, 2}};

}  // namespace

Result<PendingCall> parse_call(const Call& call) { return DecidedCalls::parse(call); }

std::vector<ControllerActive::KnownCall> known_calls() {
  auto calls = DecidedCalls::list();
  calls.push_back({DescribeQuorumRequest::api.key, DescribeQuorumRequest::api.max_version});
  return calls;
}

bool knows_call(const ControllerActive& controller, const Call& call) {
  const auto covers_it = [&](const auto& known) {
    const auto& [key, newest_version] = known;
    return key == call.api_key && newest_version >= call.version;
  };
  return controller.calls.empty() ? std::ranges::any_of(first_calls, covers_it)
                                  : std::ranges::any_of(controller.calls, covers_it);
}

}  // namespace paceline
