#pragma once

#include "api/api_context.h"
#include "api/exchange.h"

// Each is defined in the file named after its request.

namespace paceline {

struct AddOffsetsToTxnRequest;
struct AddPartitionsToTxnRequest;
struct AlterConfigsRequest;
struct AlterPartitionReassignmentsRequest;
struct ApiVersionsRequest;
struct ConsumerGroupDescribeRequest;
struct ConsumerGroupHeartbeatRequest;
struct CreatePartitionsRequest;
struct CreateTopicsRequest;
struct DeleteGroupsRequest;
struct DeleteRecordsRequest;
struct DeleteTopicsRequest;
struct DescribeClusterRequest;
struct DescribeConfigsRequest;
struct DescribeGroupsRequest;
struct DescribeLogDirsRequest;
struct DescribeProducersRequest;
struct DescribeQuorumRequest;
struct DescribeTopicPartitionsRequest;
struct DescribeTransactionsRequest;
struct ElectLeadersRequest;
struct EndTxnRequest;
struct FetchRequest;
struct FindCoordinatorRequest;
struct HeartbeatRequest;
struct IncrementalAlterConfigsRequest;
struct InitProducerIdRequest;
struct JoinGroupRequest;
struct LeaveGroupRequest;
struct ListConfigResourcesRequest;
struct ListGroupsRequest;
struct ListOffsetsRequest;
struct ListPartitionReassignmentsRequest;
struct ListTransactionsRequest;
struct MetadataRequest;
struct OffsetCommitRequest;
struct OffsetDeleteRequest;
struct OffsetFetchRequest;
struct OffsetForLeaderEpochRequest;
struct ProduceRequest;
struct SyncGroupRequest;
struct TxnOffsetCommitRequest;
struct UnregisterBrokerRequest;
struct WriteTxnMarkersRequest;

void handle(ApiContext& context, const AddOffsetsToTxnRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const AddPartitionsToTxnRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const AlterConfigsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const AlterPartitionReassignmentsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ApiVersionsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const ConsumerGroupDescribeRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ConsumerGroupHeartbeatRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const CreatePartitionsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const CreateTopicsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DeleteGroupsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DeleteRecordsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DeleteTopicsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeClusterRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeConfigsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeGroupsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeLogDirsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeProducersRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeQuorumRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeTopicPartitionsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const DescribeTransactionsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ElectLeadersRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const EndTxnRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const FetchRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const FindCoordinatorRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const HeartbeatRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const IncrementalAlterConfigsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const InitProducerIdRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const JoinGroupRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const LeaveGroupRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const ListConfigResourcesRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ListGroupsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const ListOffsetsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const ListPartitionReassignmentsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ListTransactionsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const MetadataRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const OffsetCommitRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const OffsetDeleteRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const OffsetFetchRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const OffsetForLeaderEpochRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ProduceRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const SyncGroupRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const TxnOffsetCommitRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const UnregisterBrokerRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const WriteTxnMarkersRequest& request, const Exchange& exchange);

// These are in sasl.cpp, acls.cpp, users.cpp and client_quotas.cpp.
struct AlterClientQuotasRequest;
struct AlterUserScramCredentialsRequest;
struct CreateAclsRequest;
struct DeleteAclsRequest;
struct DescribeAclsRequest;
struct DescribeClientQuotasRequest;
struct DescribeUserScramCredentialsRequest;
struct SaslAuthenticateRequest;
struct SaslHandshakeRequest;

void handle(ApiContext& context, const AlterClientQuotasRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const AlterUserScramCredentialsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const CreateAclsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DeleteAclsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeAclsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeClientQuotasRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const DescribeUserScramCredentialsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const SaslAuthenticateRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const SaslHandshakeRequest& request, const Exchange& exchange);

// Paceline's own.
struct CancelOperationRequest;
struct DigestLogRequest;
struct ForceElectionRequest;
struct InspectBrokerRequest;
struct SetDrainedRequest;
struct StartOperationRequest;

void handle(ApiContext& context, const CancelOperationRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DigestLogRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const ForceElectionRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const InspectBrokerRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const SetDrainedRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const StartOperationRequest& request, const Exchange& exchange);

// Answers in the oldest format, so that the client can try again with a version that we speak.
void reject_api_versions(const Exchange& exchange);

}  // namespace paceline
