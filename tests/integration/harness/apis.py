"""The requests that Paceline serves, and at which versions."""


def _through(first: int, last: int) -> range:
    return range(first, last + 1)


SERVED = {
    "AlterConfigs": _through(0, 2),
    "ApiVersions": _through(0, 5),
    "CreatePartitions": _through(0, 3),
    "CreateTopics": _through(2, 7),
    "DeleteTopics": _through(1, 6),
    "DescribeCluster": _through(0, 2),
    "DescribeConfigs": _through(1, 4),
    "DescribeTopicPartitions": _through(0, 0),
    "ElectLeaders": _through(0, 2),
    "Fetch": _through(4, 18),
    "FindCoordinator": _through(0, 6),
    "IncrementalAlterConfigs": _through(0, 1),
    "InitProducerId": _through(0, 5),
    "ListOffsets": _through(1, 11),
    "Metadata": _through(0, 13),
    "OffsetForLeaderEpoch": _through(2, 4),
    "Produce": _through(3, 13),
}
