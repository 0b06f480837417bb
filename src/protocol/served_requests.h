#pragma once

#include "protocol/alter_configs.h"
#include "protocol/api_versions.h"
#include "protocol/create_partitions.h"
#include "protocol/create_topics.h"
#include "protocol/delete_topics.h"
#include "protocol/describe_cluster.h"
#include "protocol/describe_configs.h"
#include "protocol/describe_topic_partitions.h"
#include "protocol/elect_leaders.h"
#include "protocol/fetch.h"
#include "protocol/find_coordinator.h"
#include "protocol/incremental_alter_configs.h"
#include "protocol/init_producer_id.h"
#include "protocol/list_offsets.h"
#include "protocol/metadata.h"
#include "protocol/offset_for_leader_epoch.h"
#include "protocol/produce.h"

namespace paceline {

// Calls `visit.operator()<Request>()` for each Kafka request that a broker serves, in order of key.
template <typename Visit>
void for_each_served_request(Visit visit) {
  const auto each = [&]<typename... Requests>() { (visit.template operator()<Requests>(), ...); };
  each.template operator()<ProduceRequest, FetchRequest, ListOffsetsRequest, MetadataRequest,
                           FindCoordinatorRequest, ApiVersionsRequest, CreateTopicsRequest,
                           DeleteTopicsRequest, InitProducerIdRequest, OffsetForLeaderEpochRequest,
                           DescribeConfigsRequest, AlterConfigsRequest, CreatePartitionsRequest,
                           ElectLeadersRequest, IncrementalAlterConfigsRequest,
                           DescribeClusterRequest, DescribeTopicPartitionsRequest>();
}

}  // namespace paceline
