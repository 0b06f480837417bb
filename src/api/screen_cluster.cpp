// What ACLs allow in the requests about the cluster.

#include "api/access_refusals.h"
#include "api/screening.h"

namespace paceline {
namespace {

template <typename Request>
Verdict<Request> sift_resources(const Guard& guard, Request& request, AclOperation operation) {
  using Result = typename decltype(Request::Response::resources)::value_type;
  auto verdict = sift<Request>(
      request.resources, &Request::Response::resources,
      [&](const auto& wanted) -> std::optional<Result> {
        AclResourceType type = AclResourceType::cluster;
        if (wanted.type == ResourceType::topic) type = AclResourceType::topic;
        if (wanted.type == ResourceType::group) type = AclResourceType::group;
        if (guard.may(operation, type,
                      type == AclResourceType::cluster ? cluster_resource : wanted.name))
          return std::nullopt;
        return denied(Result{.type = wanted.type, .name = wanted.name}, denial(type));
      });
  return refused_if_emptied(request.resources, std::move(verdict));
}

}  // namespace

// Open to all, as in Kafka.
Verdict<ApiVersionsRequest> screen(const Guard& /*guard*/, ApiVersionsRequest& /*request*/,
                                   std::int16_t /*version*/) {
  return {};
}

Verdict<SaslHandshakeRequest> screen(const Guard& /*guard*/, SaslHandshakeRequest& /*request*/,
                                     std::int16_t /*version*/) {
  return {};
}

Verdict<SaslAuthenticateRequest> screen(const Guard& /*guard*/,
                                        SaslAuthenticateRequest& /*request*/,
                                        std::int16_t /*version*/) {
  return {};
}

Verdict<DescribeClusterRequest> screen(const Guard& guard, DescribeClusterRequest& /*request*/,
                                       std::int16_t /*version*/) {
  return {.amend = [guard](DescribeClusterResponse& response) {
    restrict_on_cluster(guard, response.authorized_operations);
  }};
}

Verdict<DescribeLogDirsRequest> screen(const Guard& guard, DescribeLogDirsRequest& /*request*/,
                                       std::int16_t /*version*/) {
  return require<DescribeLogDirsRequest>(guard, AclOperation::describe, AclResourceType::cluster,
                                         cluster_resource);
}

Verdict<ListPartitionReassignmentsRequest> screen(const Guard& guard,
                                                  ListPartitionReassignmentsRequest& /*request*/,
                                                  std::int16_t /*version*/) {
  return require<ListPartitionReassignmentsRequest>(guard, AclOperation::describe,
                                                    AclResourceType::cluster, cluster_resource);
}

Verdict<AlterPartitionReassignmentsRequest> screen(const Guard& guard,
                                                   AlterPartitionReassignmentsRequest& /*request*/,
                                                   std::int16_t /*version*/) {
  return require<AlterPartitionReassignmentsRequest>(guard, AclOperation::alter,
                                                     AclResourceType::cluster, cluster_resource);
}

Verdict<UnregisterBrokerRequest> screen(const Guard& guard, UnregisterBrokerRequest& /*request*/,
                                        std::int16_t /*version*/) {
  return require<UnregisterBrokerRequest>(guard, AclOperation::alter, AclResourceType::cluster,
                                          cluster_resource);
}

Verdict<DescribeQuorumRequest> screen(const Guard& guard, DescribeQuorumRequest& /*request*/,
                                      std::int16_t /*version*/) {
  return require<DescribeQuorumRequest>(guard, AclOperation::describe, AclResourceType::cluster,
                                        cluster_resource);
}

Verdict<ListConfigResourcesRequest> screen(const Guard& guard,
                                           ListConfigResourcesRequest& /*request*/,
                                           std::int16_t /*version*/) {
  return require<ListConfigResourcesRequest>(guard, AclOperation::describe_configs,
                                             AclResourceType::cluster, cluster_resource);
}

Verdict<DescribeAclsRequest> screen(const Guard& guard, DescribeAclsRequest& /*request*/,
                                    std::int16_t /*version*/) {
  return require<DescribeAclsRequest>(guard, AclOperation::describe, AclResourceType::cluster,
                                      cluster_resource);
}

Verdict<DescribeClientQuotasRequest> screen(const Guard& guard,
                                            DescribeClientQuotasRequest& /*request*/,
                                            std::int16_t /*version*/) {
  return require<DescribeClientQuotasRequest>(guard, AclOperation::describe_configs,
                                              AclResourceType::cluster, cluster_resource);
}

Verdict<DescribeUserScramCredentialsRequest> screen(
    const Guard& guard, DescribeUserScramCredentialsRequest& /*request*/,
    std::int16_t /*version*/) {
  return require<DescribeUserScramCredentialsRequest>(guard, AclOperation::describe,
                                                      AclResourceType::cluster, cluster_resource);
}

Verdict<InspectBrokerRequest> screen(const Guard& guard, InspectBrokerRequest& /*request*/,
                                     std::int16_t /*version*/) {
  auto verdict = require<InspectBrokerRequest>(guard, AclOperation::describe,
                                               AclResourceType::cluster, cluster_resource);
  verdict.amend = [guard](InspectBrokerResponse& response) {
    for (GroupStatus& group : response.groups) {
      if (!guard.could(AclOperation::describe, AclResourceType::group, group.id))
        group.offsets.clear();
    }
    for (TransactionStatus& transaction : response.transactions) {
      if (!guard.could(AclOperation::describe, AclResourceType::transactional_id, transaction.id))
        transaction.id.clear();
    }
  };
  return verdict;
}

Verdict<SetDrainedRequest> screen(const Guard& guard, SetDrainedRequest& /*request*/,
                                  std::int16_t /*version*/) {
  return require<SetDrainedRequest>(guard, AclOperation::alter, AclResourceType::cluster,
                                    cluster_resource);
}

Verdict<StartOperationRequest> screen(const Guard& guard, StartOperationRequest& /*request*/,
                                      std::int16_t /*version*/) {
  return require<StartOperationRequest>(guard, AclOperation::alter, AclResourceType::cluster,
                                        cluster_resource);
}

Verdict<CancelOperationRequest> screen(const Guard& guard, CancelOperationRequest& /*request*/,
                                       std::int16_t /*version*/) {
  return require<CancelOperationRequest>(guard, AclOperation::alter, AclResourceType::cluster,
                                         cluster_resource);
}

Verdict<ForceElectionRequest> screen(const Guard& guard, ForceElectionRequest& /*request*/,
                                     std::int16_t /*version*/) {
  return require<ForceElectionRequest>(guard, AclOperation::alter, AclResourceType::cluster,
                                       cluster_resource);
}

Verdict<ElectLeadersRequest> screen(const Guard& guard, ElectLeadersRequest& request,
                                    std::int16_t /*version*/) {
  auto verdict = require<ElectLeadersRequest>(guard, AclOperation::alter, AclResourceType::cluster,
                                              cluster_resource);
  if (!verdict.refusal || !request.topics) return verdict;
  for (const auto& wanted : *request.topics)
    verdict.refusal->topics.push_back(
        denied_partitions<ElectLeadersResponse::Topic>(wanted, denial(AclResourceType::cluster)));
  return verdict;
}

Verdict<CreateAclsRequest> screen(const Guard& guard, CreateAclsRequest& request,
                                  std::int16_t /*version*/) {
  if (guard.may_on_cluster(AclOperation::alter)) return {};
  return {.refusal =
              CreateAclsResponse{.results = std::vector(request.acls.size(),
                                                        denied(CreateAclsResponse::Outcome{},
                                                               denial(AclResourceType::cluster)))}};
}

Verdict<DeleteAclsRequest> screen(const Guard& guard, DeleteAclsRequest& request,
                                  std::int16_t /*version*/) {
  if (guard.may_on_cluster(AclOperation::alter)) return {};
  return {.refusal =
              DeleteAclsResponse{.results = std::vector(request.filters.size(),
                                                        denied(DeleteAclsResponse::Outcome{},
                                                               denial(AclResourceType::cluster)))}};
}

Verdict<AlterClientQuotasRequest> screen(const Guard& guard, AlterClientQuotasRequest& request,
                                         std::int16_t /*version*/) {
  if (guard.may_on_cluster(AclOperation::alter_configs)) return {};
  return {.refusal = refused_quotas(request, denial(AclResourceType::cluster))};
}

Verdict<AlterUserScramCredentialsRequest> screen(const Guard& guard,
                                                 AlterUserScramCredentialsRequest& request,
                                                 std::int16_t /*version*/) {
  if (guard.may_on_cluster(AclOperation::alter)) return {};
  return {.refusal = refused_users(request, denial(AclResourceType::cluster))};
}

Verdict<DescribeConfigsRequest> screen(const Guard& guard, DescribeConfigsRequest& request,
                                       std::int16_t /*version*/) {
  return sift_resources(guard, request, AclOperation::describe_configs);
}

Verdict<AlterConfigsRequest> screen(const Guard& guard, AlterConfigsRequest& request,
                                    std::int16_t /*version*/) {
  return sift_resources(guard, request, AclOperation::alter_configs);
}

Verdict<IncrementalAlterConfigsRequest> screen(const Guard& guard,
                                               IncrementalAlterConfigsRequest& request,
                                               std::int16_t /*version*/) {
  return sift_resources(guard, request, AclOperation::alter_configs);
}

}  // namespace paceline
