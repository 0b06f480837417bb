"""The requests that describe the cluster, and the framing that all requests share."""

from harness import wire
from harness.admin import TIMEOUT_MS, only
from harness.apis import SERVED
from harness.connection import framed, request_header
from harness.definitions import definition_of
from harness.wire import NO_UUID, Struct

from .. import topics
from ..conversation import Conversation
from ..sequence import sequence

_SOFTWARE = {"client_software_name": "differential", "client_software_version": "1.0"}
_CONTROLLERS = 2


@sequence()
def api_versions(talk: Conversation) -> None:
    served = {definition_of(f"{api}Request").api_key for api in SERVED}

    def ask(label: str, **fields: object) -> None:
        reply = talk.ask(label, "ApiVersions", **_SOFTWARE | fields)
        reply.api_keys = [api for api in reply.api_keys if api.api_key in served]

    cluster_id = talk.call("DescribeCluster").cluster_id
    ask("plain")
    ask("bad software name", client_software_name="no spaces!")
    ask("the right node", cluster_id=cluster_id, node_id=1)
    ask("another node", cluster_id=cluster_id, node_id=2)
    ask("another cluster", cluster_id="elsewhere", node_id=1)
    ask("a node without a cluster", node_id=1)

    connection = talk.connect()
    connection.send_bytes(framed(request_header("ApiVersions", 99) + b"\xff unknown body"))
    refusal = wire.decode("ApiVersionsResponse", 0, connection.receive_frame()[1])
    talk.keep("from the future", "ApiVersions", refusal)
    talk.keep("asked again", "ApiVersions", connection.call("ApiVersions", 0).error_code)


@sequence()
def unreadable_requests(talk: Conversation) -> None:
    for label, payload in {
        "version from the future": request_header("Metadata", 99),
        "cut short": request_header("Metadata", talk.versions["Metadata"]),
        "half a header": b"\0\3\0",
    }.items():
        connection = talk.connect()
        connection.send_bytes(framed(payload))
        talk.keep(label, "Metadata", Struct(closed=connection.is_closed_without_reply()))


@sequence()
def metadata(talk: Conversation) -> None:
    orders = topics.create(talk, partitions=2)
    one = [{"name": orders.name}]
    talk.ask("one topic", "Metadata", topics=one)
    talk.ask("a topic twice", "Metadata", topics=one * 2)
    talk.ask("empty list", "Metadata", topics=[])
    talk.ask("internal", "Metadata", topics=[{"name": "__consumer_offsets"}])
    talk.ask("illegal name", "Metadata", topics=[{"name": "no spaces"}, {"name": ""}])
    operations = {f"include_{kind}_authorized_operations": True for kind in ("topic", "cluster")}
    talk.ask("with operations", "Metadata", topics=one, **operations)
    talk.ask("creates a topic", "Metadata", topics=[{"name": talk.name("new")}])


@sequence(Metadata=4)
def metadata_without_creating(talk: Conversation) -> None:
    topics.create(talk)
    for label, asked in {
        "all": None,
        "unknown": [{"name": talk.name("absent")}],
        "illegal name": [{"name": "no spaces"}],
    }.items():
        talk.ask(label, "Metadata", topics=asked, allow_auto_topic_creation=False)


@sequence(Metadata=10)
def metadata_by_id_since_the_field_exists(talk: Conversation) -> None:
    talk.ask("an id too early", "Metadata", topics=[{"topic_id": topics.create(talk).id}])


@sequence(Metadata=12)
def metadata_by_id(talk: Conversation) -> None:
    orders, absent = topics.create(talk), topics.absent(talk)
    talk.ask("known id", "Metadata", topics=[{"name": None, "topic_id": orders.id}])
    talk.ask("unknown id", "Metadata", topics=[{"name": None, "topic_id": absent.id}])
    talk.ask("id and name", "Metadata", topics=[{"name": "", "topic_id": orders.id}])
    talk.ask("zero id", "Metadata", topics=[{"name": orders.name, "topic_id": NO_UUID}])


@sequence()
def describe_cluster(talk: Conversation) -> None:
    talk.ask("plain", "DescribeCluster", include_fenced_brokers=True)
    talk.ask("with operations", "DescribeCluster", include_cluster_authorized_operations=True)
    talk.ask("controllers", "DescribeCluster", endpoint_type=_CONTROLLERS)
    talk.ask("unknown endpoint type", "DescribeCluster", endpoint_type=9)


@sequence()
def describe_topic_partitions(talk: Conversation) -> None:
    orders, refunds = topics.create(talk, partitions=3), topics.create(talk, "refunds", 2)
    both = [{"name": refunds.name}, {"name": orders.name}]
    for label, fields in {
        "two topics": {},
        "unknown and illegal": {"topics": [{"name": talk.name("absent")}, {"name": "no spaces"}]},
        "a page ends within a topic": {"response_partition_limit": 2},
        "a page ends with a topic": {"response_partition_limit": 3},
        "from a cursor": {"cursor": {"topic_name": orders.name, "partition_index": 2}},
        "cursor past the end": {"cursor": {"topic_name": orders.name, "partition_index": 7}},
        "negative cursor": {"cursor": {"topic_name": orders.name, "partition_index": -1}},
        "cursor in another topic": {"cursor": {"topic_name": "other"}},
    }.items():
        talk.ask(label, "DescribeTopicPartitions", **{"topics": both} | fields)


@sequence()
def describe_quorum(talk: Conversation) -> None:
    def ask(label: str, topic: str, partition: int) -> Struct:
        asked = [{"topic_name": topic, "partitions": [{"partition_index": partition}]}]
        return talk.ask(label, "DescribeQuorum", topics=asked)

    log = only(only(ask("the metadata log", "__cluster_metadata", 0).topics).partitions)
    # The two logs hold different records.
    for voter in log.current_voters:
        voter.log_end_offset = voter.log_end_offset >= log.high_watermark
    log.high_watermark, log.leader_epoch = log.high_watermark > 0, log.leader_epoch > 0
    ask("another partition", "__cluster_metadata", 1)
    ask("another topic", "orders", 0)
    talk.ask("nothing", "DescribeQuorum", topics=[])


@sequence()
def describe_log_dirs(talk: Conversation) -> None:
    orders = topics.create(talk, partitions=3)
    topics.write(talk, orders, topics.dated("a", "b"), partition=1)
    asked = [
        {"topic": orders.name, "partitions": [0, 1, 9]},
        {"topic": talk.name("absent"), "partitions": [0]},
    ]
    talk.ask("some", "DescribeLogDirs", topics=asked)
    talk.ask("none", "DescribeLogDirs", topics=[])
    everything = talk.ask("all", "DescribeLogDirs", topics=None)
    for directory in everything.results:
        directory.topics = [topic for topic in directory.topics if topic.name == orders.name]


@sequence()
def elections(talk: Conversation) -> None:
    orders = topics.create(talk)
    asked = [
        {"topic": orders.name, "partitions": [0, 1]},
        {"topic": talk.name("absent"), "partitions": [0]},
    ]
    talk.ask("preferred", "ElectLeaders", topic_partitions=asked)
    talk.ask("unclean", "ElectLeaders", topic_partitions=asked, election_type=1)
    talk.ask("unknown type", "ElectLeaders", topic_partitions=asked, election_type=9)
    talk.ask("none", "ElectLeaders", topic_partitions=[])
    talk.ask("all", "ElectLeaders", topic_partitions=None)


@sequence()
def reassignments(talk: Conversation) -> None:
    orders = topics.create(talk)
    for label, (name, index, replicas) in {
        "to where it is": (orders.name, 0, [1]),
        "cancels nothing": (orders.name, 0, None),
        "no replicas": (orders.name, 0, []),
        "a broker twice": (orders.name, 0, [1, 1]),
        "unknown broker": (orders.name, 0, [9]),
        "negative broker": (orders.name, 0, [-1]),
        "unknown partition": (orders.name, 1, [1]),
        "unknown topic": (talk.name("absent"), 0, [1]),
    }.items():
        moves = [{"name": name, "partitions": [{"partition_index": index, "replicas": replicas}]}]
        talk.ask(label, "AlterPartitionReassignments", topics=moves, timeout_ms=TIMEOUT_MS)
    talk.ask("nothing", "AlterPartitionReassignments", allow_replication_factor_change=False)
    asked = [{"name": n, "partition_indexes": [0, 1]} for n in (orders.name, talk.name("absent"))]
    talk.ask("some", "ListPartitionReassignments", topics=asked)
    talk.ask("all", "ListPartitionReassignments", topics=None)
    talk.ask("undisturbed", "Metadata", topics=[{"name": orders.name}])


@sequence()
def unregistering(talk: Conversation) -> None:
    talk.ask("unknown broker", "UnregisterBroker", broker_id=9)
    talk.ask("negative id", "UnregisterBroker", broker_id=-1)
