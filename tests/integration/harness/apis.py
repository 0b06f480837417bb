"""The requests that Paceline serves, and at which versions."""


def _through(first: int, last: int) -> range:
    return range(first, last + 1)


SERVED = {
    "AlterConfigs": _through(0, 2),
    "AlterPartitionReassignments": _through(0, 1),
    "ApiVersions": _through(0, 5),
    "ConsumerGroupDescribe": _through(0, 1),
    "ConsumerGroupHeartbeat": _through(0, 1),
    "CreatePartitions": _through(0, 3),
    "CreateTopics": _through(2, 7),
    "DeleteGroups": _through(0, 3),
    "DeleteRecords": _through(0, 2),
    "DeleteTopics": _through(1, 6),
    "DescribeCluster": _through(0, 2),
    "DescribeConfigs": _through(1, 4),
    "DescribeGroups": _through(0, 6),
    "DescribeLogDirs": _through(1, 5),
    "DescribeProducers": _through(0, 0),
    "DescribeQuorum": _through(0, 2),
    "DescribeTopicPartitions": _through(0, 0),
    "ElectLeaders": _through(0, 2),
    "Fetch": _through(4, 18),
    "FindCoordinator": _through(0, 6),
    "Heartbeat": _through(0, 4),
    "IncrementalAlterConfigs": _through(0, 1),
    "InitProducerId": _through(0, 5),
    "JoinGroup": _through(0, 9),
    "LeaveGroup": _through(0, 5),
    "ListConfigResources": _through(0, 1),
    "ListGroups": _through(0, 5),
    "ListOffsets": _through(1, 11),
    "ListPartitionReassignments": _through(0, 0),
    "Metadata": _through(0, 13),
    "OffsetCommit": _through(2, 10),
    "OffsetDelete": _through(0, 0),
    "OffsetFetch": _through(1, 10),
    "OffsetForLeaderEpoch": _through(2, 4),
    "Produce": _through(3, 13),
    "SyncGroup": _through(0, 5),
    "UnregisterBroker": _through(0, 0),
}
