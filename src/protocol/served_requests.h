#pragma once

#include "protocol/add_offsets_to_txn.h"
#include "protocol/add_partitions_to_txn.h"
#include "protocol/alter_client_quotas.h"
#include "protocol/alter_configs.h"
#include "protocol/alter_partition_reassignments.h"
#include "protocol/alter_user_scram_credentials.h"
#include "protocol/api_versions.h"
#include "protocol/consumer_group_describe.h"
#include "protocol/consumer_group_heartbeat.h"
#include "protocol/create_acls.h"
#include "protocol/create_partitions.h"
#include "protocol/create_topics.h"
#include "protocol/delete_acls.h"
#include "protocol/delete_groups.h"
#include "protocol/delete_records.h"
#include "protocol/delete_topics.h"
#include "protocol/describe_acls.h"
#include "protocol/describe_client_quotas.h"
#include "protocol/describe_cluster.h"
#include "protocol/describe_configs.h"
#include "protocol/describe_groups.h"
#include "protocol/describe_log_dirs.h"
#include "protocol/describe_producers.h"
#include "protocol/describe_quorum.h"
#include "protocol/describe_topic_partitions.h"
#include "protocol/describe_transactions.h"
#include "protocol/describe_user_scram_credentials.h"
#include "protocol/elect_leaders.h"
#include "protocol/end_txn.h"
#include "protocol/fetch.h"
#include "protocol/find_coordinator.h"
#include "protocol/heartbeat.h"
#include "protocol/incremental_alter_configs.h"
#include "protocol/init_producer_id.h"
#include "protocol/join_group.h"
#include "protocol/leave_group.h"
#include "protocol/list_config_resources.h"
#include "protocol/list_groups.h"
#include "protocol/list_offsets.h"
#include "protocol/list_partition_reassignments.h"
#include "protocol/list_transactions.h"
#include "protocol/metadata.h"
#include "protocol/offset_commit.h"
#include "protocol/offset_delete.h"
#include "protocol/offset_fetch.h"
#include "protocol/offset_for_leader_epoch.h"
#include "protocol/produce.h"
#include "protocol/sasl_authenticate.h"
#include "protocol/sasl_handshake.h"
#include "protocol/sync_group.h"
#include "protocol/txn_offset_commit.h"
#include "protocol/unregister_broker.h"
#include "protocol/write_txn_markers.h"

namespace paceline {

// Calls `visit.operator()<Request>()` for each Kafka request that a broker serves, in order of key.
template <typename Visit>
void for_each_served_request(Visit visit) {
  const auto each = [&]<typename... Requests>() { (visit.template operator()<Requests>(), ...); };
  each.template operator()<
      ProduceRequest, FetchRequest, ListOffsetsRequest, MetadataRequest, OffsetCommitRequest,
      OffsetFetchRequest, FindCoordinatorRequest, JoinGroupRequest, HeartbeatRequest,
      LeaveGroupRequest, SyncGroupRequest, DescribeGroupsRequest, ListGroupsRequest,
      SaslHandshakeRequest, ApiVersionsRequest, CreateTopicsRequest, DeleteTopicsRequest,
      DeleteRecordsRequest, InitProducerIdRequest, OffsetForLeaderEpochRequest,
      AddPartitionsToTxnRequest, AddOffsetsToTxnRequest, EndTxnRequest, WriteTxnMarkersRequest,
      TxnOffsetCommitRequest, DescribeAclsRequest, CreateAclsRequest, DeleteAclsRequest,
      DescribeConfigsRequest, AlterConfigsRequest, DescribeLogDirsRequest, SaslAuthenticateRequest,
      CreatePartitionsRequest, DeleteGroupsRequest, ElectLeadersRequest,
      IncrementalAlterConfigsRequest, AlterPartitionReassignmentsRequest,
      ListPartitionReassignmentsRequest, OffsetDeleteRequest, DescribeClientQuotasRequest,
      AlterClientQuotasRequest, DescribeUserScramCredentialsRequest,
      AlterUserScramCredentialsRequest, DescribeQuorumRequest, DescribeClusterRequest,
      DescribeProducersRequest, UnregisterBrokerRequest, DescribeTransactionsRequest,
      ListTransactionsRequest, ConsumerGroupHeartbeatRequest, ConsumerGroupDescribeRequest,
      ListConfigResourcesRequest, DescribeTopicPartitionsRequest>();
}

}  // namespace paceline
