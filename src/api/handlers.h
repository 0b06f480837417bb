#pragma once

#include "api/api_context.h"
#include "api/exchange.h"

// Each is defined in the file named after its request.

namespace paceline {

struct AlterConfigsRequest;
struct ApiVersionsRequest;
struct CreatePartitionsRequest;
struct CreateTopicsRequest;
struct DeleteTopicsRequest;
struct DescribeClusterRequest;
struct DescribeConfigsRequest;
struct DescribeTopicPartitionsRequest;
struct ElectLeadersRequest;
struct FetchRequest;
struct FindCoordinatorRequest;
struct IncrementalAlterConfigsRequest;
struct InitProducerIdRequest;
struct ListOffsetsRequest;
struct MetadataRequest;
struct OffsetForLeaderEpochRequest;
struct ProduceRequest;

void handle(ApiContext& context, const AlterConfigsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const ApiVersionsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const CreatePartitionsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const CreateTopicsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DeleteTopicsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeClusterRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeConfigsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const DescribeTopicPartitionsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ElectLeadersRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const FetchRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const FindCoordinatorRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const IncrementalAlterConfigsRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const InitProducerIdRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const ListOffsetsRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const MetadataRequest& request, const Exchange& exchange);
void handle(ApiContext& context, const OffsetForLeaderEpochRequest& request,
            const Exchange& exchange);
void handle(ApiContext& context, const ProduceRequest& request, const Exchange& exchange);

// Answers in the oldest format, so that the client can try again with a version that we speak.
void reject_api_versions(const Exchange& exchange);

}  // namespace paceline
