// What ACLs allow in the requests about transactions.

#include "api/screening.h"

namespace paceline {
namespace {

template <typename Request>
Verdict<Request> require_own_id(const Guard& guard, const Request& request) {
  return require<Request>(guard, AclOperation::write, AclResourceType::transactional_id,
                          request.transactional_id);
}

}  // namespace

Verdict<EndTxnRequest> screen(const Guard& guard, EndTxnRequest& request,
                              std::int16_t /*version*/) {
  return require_own_id(guard, request);
}

Verdict<AddOffsetsToTxnRequest> screen(const Guard& guard, AddOffsetsToTxnRequest& request,
                                       std::int16_t /*version*/) {
  auto verdict = require_own_id(guard, request);
  return verdict.refusal ? verdict
                         : require<AddOffsetsToTxnRequest>(guard, AclOperation::read,
                                                           AclResourceType::group, request.group);
}

Verdict<AddPartitionsToTxnRequest> screen(const Guard& guard, AddPartitionsToTxnRequest& request,
                                          std::int16_t /*version*/) {
  constexpr AclResourceType id_type = AclResourceType::transactional_id;
  const bool may_use_id = guard.may(AclOperation::write, id_type, request.transactional_id);
  AddPartitionsToTxnResponse response;
  bool is_refused = !may_use_id;
  for (const auto& wanted : request.topics) {
    const bool is_allowed =
        may_use_id && guard.may(AclOperation::write, AclResourceType::topic, wanted.name);
    is_refused |= !is_allowed;
    response.topics.push_back(denied_partitions<AddPartitionsToTxnResponse::Topic>(
        wanted, is_allowed ? Refusal{ErrorCode::operation_not_attempted}
                           : denial(may_use_id ? AclResourceType::topic : id_type)));
  }
  if (!is_refused) return {};
  return {.refusal = std::move(response)};
}

Verdict<WriteTxnMarkersRequest> screen(const Guard& guard, WriteTxnMarkersRequest& request,
                                       std::int16_t /*version*/) {
  if (guard.could(AclOperation::cluster_action, AclResourceType::cluster, cluster_resource) ||
      guard.may_on_cluster(AclOperation::alter))
    return {};
  using Written = WriteTxnMarkersResponse::Written;
  WriteTxnMarkersResponse response;
  for (const auto& marker : request.markers) {
    response.markers.push_back({marker.producer});
    for (const auto& wanted : marker.topics)
      response.markers.back().topics.push_back(
          denied_partitions<Written::Topic>(wanted, denial(AclResourceType::cluster)));
  }
  return {.refusal = std::move(response)};
}

Verdict<DescribeTransactionsRequest> screen(const Guard& guard,
                                            DescribeTransactionsRequest& request,
                                            std::int16_t /*version*/) {
  using Described = DescribeTransactionsResponse::Described;
  const auto named = sift<DescribeTransactionsRequest>(
      request.ids, &DescribeTransactionsResponse::transactions,
      [&](const std::string& id) -> std::optional<Described> {
        if (guard.may(AclOperation::describe, AclResourceType::transactional_id, id))
          return std::nullopt;
        return denied(Described{.id = id}, denial(AclResourceType::transactional_id));
      });
  return {.amend = [guard, add_refusals = named.amend](DescribeTransactionsResponse& response) {
    for (Described& transaction : response.transactions) {
      std::erase_if(transaction.topics, [&](const auto& topic) {
        return !guard.could(AclOperation::describe, AclResourceType::topic, topic.name);
      });
    }
    if (add_refusals) add_refusals(response);
  }};
}

Verdict<ListTransactionsRequest> screen(const Guard& guard, ListTransactionsRequest& /*request*/,
                                        std::int16_t /*version*/) {
  return {.amend = [guard](ListTransactionsResponse& response) {
    std::erase_if(response.transactions, [&](const auto& listed) {
      return !guard.could(AclOperation::describe, AclResourceType::transactional_id, listed.id);
    });
  }};
}

}  // namespace paceline
