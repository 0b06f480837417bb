"""Where Paceline means to answer differently from Kafka, and why.

A pattern is a shell glob over "Api/step/path/to/field: Kafka's value -> Paceline's value".
"""

INTENDED: dict[str, list[str]] = {
    "Paceline's only feature flag is transaction.version": [
        "ApiVersions/*_features/[!t]*.version: * -> absent",
    ],
    "Only Kafka's brokers send the later versions of AddPartitionsToTxn": [
        "ApiVersions/*/api_keys/24/max_version: 5 -> 3",
    ],
    "A request waits for the markers, which saves the client a retry": [
        "InitProducerId/*, at first: CONCURRENT_TRANSACTIONS -> NONE",
    ],
    "Kafka Streams recovers from being fenced after a timeout, and stops at any other error": [
        "EndTxn/commits after the timeout/error_code: INVALID_TXN_STATE -> PRODUCER_FENCED",
    ],
    "An instance that has been fenced cannot abort its successor's transaction": [
        "InitProducerId/a stale epoch meets */error_code: CONCURRENT_TRANSACTIONS -> *PRODUCER_*",
        "EndTxn/commits after a stale instance asked/error_code: * -> NONE",
        "EndTxn/commits after a stale instance asked/producer_*: -1 -> *",
    ],
    "Only an operator sends WriteTxnMarkers, and only a coordinator may commit": [
        "WriteTxnMarkers/commits by hand/*/error_code: NONE -> INVALID_REQUEST",
    ],
    "A producer is described by its last batch of records, which a marker does not change": [
        "DescribeProducers/after transactions/*/coordinator_epoch: 0 -> -1",
        "DescribeProducers/after transactions/*/producer_epoch: *",
        "DescribeProducers/after transactions/*/last_sequence: -1 -> 0",
        "DescribeProducers/after transactions/*/last_timestamp: <now> -> 1700000000000",
    ],
    "A copy of an old batch, once refused, does not keep out the batch that is next in order": [
        "Produce/after a held-up copy/*/error_code: OUT_OF_ORDER_SEQUENCE_NUMBER -> NONE",
        "Produce/after a held-up copy/*/base_offset: -1 -> 2",
    ],
    "Metadata that creates a topic returns it, which saves the client a retry": [
        "Metadata/creates a topic/topics/new/*",
    ],
    "Settings that Paceline lacks are not listed, and other units of one are not its synonyms": [
        "DescribeConfigs/all of a topic's/*/configs/compression.*.level: * -> absent",
        "DescribeConfigs/all of a topic's/*/configs/errors.deadletterqueue.* -> absent",
        "DescribeConfigs/all of a topic's/*/configs/file.delete.delay.ms: * -> absent",
        "DescribeConfigs/all of a topic's/*/configs/local.retention.* -> absent",
        "DescribeConfigs/all of a topic's/*/configs/max.decompressed.message.bytes: * -> absent",
        "DescribeConfigs/all of a topic's/*/configs/remote.* -> absent",
        "DescribeConfigs/with synonyms/*/retention.ms/synonyms/log.retention.*absent*",
    ],
    "min.insync.replicas has no stored default, since it follows each topic's replica count": [
        "DescribeConfigs/*/min.insync.replicas/config_source: 3 -> 5",
    ],
    "The internal topics have smaller segments, so a new coordinator has less to load": [
        "DescribeConfigs/the offsets topic/*/segment.bytes/value: 104857600 -> 16777216",
        "DescribeConfigs/the state topic/*/segment.bytes/value: 104857600 -> 16777216",
    ],
    "A consumer that waits for a partition is asked back sooner, which shortens a rebalance": [
        "ConsumerGroupHeartbeat/* waits */heartbeat_interval_ms: 5000 -> 250",
    ],
    "A group changes protocol only while empty, as with group.consumer.migration.policy=disabled": [
        "ConsumerGroupHeartbeat/joins live classic consumers: NONE -> GROUP_ID_NOT_FOUND",
    ],
    "A static member that restarts replaces its old self, which therefore cannot keep it out": [
        "JoinGroup/comes back to a full group/*",
        "JoinGroup/nothing in common with its old self/*",
    ],
    "In an empty partition a producer starts at 0, so a refused first batch is not overtaken": [
        "Produce/skips 0 in an empty partition/*",
    ],
    "What a request names twice is answered once, so a small request cannot get a huge reply": [
        "*Describe*/a group twice/groups/*': * -> absent",
        "DescribeTransactions/an id twice/transaction_states/*': * -> absent",
        "OffsetFetch/a partition twice/*/partitions/0': * -> absent",
    ],
    "Both refuse, and Paceline's code names the fault more closely": [
        "*/error_code: UNKNOWN_SERVER_ERROR -> INVALID_RE*",
        "IncrementalAlterConfigs/*/responses/1/error_code: INVALID_REQUEST -> INVALID_CONFIG",
        "Fetch/a topic is deleted/*/error_code: UNKNOWN_TOPIC_OR_PARTITION -> UNKNOWN_TOPIC_ID",
    ],
    "A fetch lists only the aborted transactions that overlap its batches": [
        "Fetch/one batch/*/aborted_transactions/<bob>: * -> absent",
    ],
    "A deleted topic is no longer part of a transaction": [
        "DescribeTransactions/its topic is deleted/*/topics/orders: * -> absent",
    ],
    "The coordinator never compresses, so both values mean the same": [
        "DescribeConfigs/the state topic/*/compression.type/value: uncompressed -> producer",
    ],
    "An empty transactional id is refused before it can raise the format level": [
        "FindCoordinator/empty id/*",
    ],
    "Clients do not send these, and Paceline has no special case for them": [
        "Fetch/diverged/*",
        "Metadata/an id too early/*",
        "DeleteTopics/by name and by id/*",
        "ListOffsets/a partition twice/*/partitions/0': absent -> *INVALID_REQUEST*",
    ],
    "Epochs of a consumer group only have to rise, and here rise for every join and removal": [
        "ConsumerGroupHeartbeat/joins for no topics/member_epoch: *",
        "ConsumerGroupDescribe/both removed/*_epoch: *",
    ],
    "Paceline leaves out or echoes values that mean nothing in that reply": [
        "Produce/repeat*/log_append_time_ms: 17* -> -1",
        "Produce/*/log_start_offset: 0 -> -1",
        'JoinGroup/held/member_id: "" -> <bob>',
        "CreateTopics/rehearsed/*/topic_id: <some> -> <none>",
        "AlterPartitionReassignments/nothing/allow_replication_factor_change: True -> False",
    ],
}
