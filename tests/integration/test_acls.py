"""How ACLs match, what they hide, how they are managed, and what is logged."""

import json
import re
from collections.abc import Iterator

import pytest
from confluent_kafka import Consumer, Producer
from harness.access import (
    ADMIN,
    ALICE,
    BOB,
    EVERY_ACL,
    MATCH,
    PREFIXED,
    Acl,
    Kind,
    Op,
    acls_on,
    call_as,
    caller_for,
    errors_in,
    quotas_on,
    scram_user,
    secured_cluster,
    set_acls,
    set_quota,
    users_on,
)
from harness.admin import TIMEOUT_MS, only, topic_names, try_alter
from harness.batches import batch_of, values_in
from harness.cluster import THREE_COMBINED, Cluster
from harness.connection import Login
from harness.errors import Error
from harness.partition import Partition, fetch_outcome
from harness.sandbox import Sandbox
from harness.tools import ACLS, KAFKA_ACLS
from harness.topic import create_partition, create_topic, fresh_name
from harness.waiting import wait_for, wait_for_value
from harness.watched_group import WatchedGroup

DENIED = Error.TOPIC_AUTHORIZATION_FAILED


@pytest.fixture(scope="module")
def secured() -> Iterator[Cluster]:
    with Sandbox() as sandbox:
        yield secured_cluster(sandbox).start()


@pytest.fixture(scope="module")
def payments(secured: Cluster) -> Partition:
    return create_topic(secured, "payments").partition(0)


def may_write(login: Login, partition: Partition, source: str = "") -> bool:
    with partition.leader().connect(login, source) as connection:
        reply = connection.call("Produce", **partition.produce_request(batch_of("a")))
    assert errors_in(reply) <= {DENIED}
    return not errors_in(reply)


def write(name: str, **fields: object) -> Acl:
    return Acl(Op.WRITE, Kind.TOPIC, name)._replace(**fields)


def prefix(name: str) -> Acl:
    return write(name, resource_pattern_type=PREFIXED)


def bits(*operations: Op) -> int:
    return sum(1 << operation for operation in operations)


WRITES = {
    "literal": (True, [write("payments")]),
    "literal-is-no-prefix": (False, [write("pay")]),
    "literal-has-no-globs": (False, [write("pay*")]),
    "prefix": (True, [prefix("pay"), prefix("payroll").denied()]),
    "whole-name-as-prefix": (True, [prefix("payments")]),
    "longer-prefix": (False, [prefix("payments2")]),
    "star-as-prefix": (False, [prefix("*")]),
    "wildcard": (True, [write("*")]),
    "all": (True, [write("payments", operation=Op.ALL)]),
    "another-operation": (False, [write("payments", operation=Op.READ)]),
    "another-type": (False, [write("payments", resource_type=Kind.GROUP)]),
    "the-cluster": (False, [Acl(Op.ALL, Kind.CLUSTER)]),
    "another-user": (False, [write("payments", principal="User:bob")]),
    "another-type-of-principal": (False, [write("payments", principal="Group:alice")]),
    "every-user": (True, [write("payments", principal="User:*")]),
    "denied-by-name": (False, [write("*"), write("payments").denied()]),
    "denied-by-prefix": (False, [write("payments"), prefix("p").denied()]),
    "denied-by-wildcard": (False, [write("payments"), write("*").denied()]),
    "denied-all": (False, [write("payments"), write("payments", operation=Op.ALL).denied()]),
    "denied-to-everybody": (False, [write("payments"), write("*", principal="User:*").denied()]),
    "denied-to-another": (True, [write("payments"), write("*", principal="User:bob").denied()]),
}


@pytest.mark.parametrize("case", WRITES)
def test_matching(secured: Cluster, payments: Partition, case: str) -> None:
    is_allowed, acls = WRITES[case]
    set_acls(secured, *acls)

    assert may_write(ALICE, payments) == is_allowed
    assert may_write(ADMIN, payments), "nothing denies a super user"


def test_an_acl_may_hold_for_one_host(secured: Cluster, payments: Partition) -> None:
    def allowed_from() -> list[str]:
        return [host for host in ("127.0.0.2", "127.0.0.3") if may_write(ALICE, payments, host)]

    set_acls(secured, write("payments", host="127.0.0.2"))
    assert allowed_from() == ["127.0.0.2"]
    set_acls(secured, write("payments"), write("payments", host="127.0.0.2").denied())
    assert allowed_from() == ["127.0.0.3"]


def test_authorized_operations_include_those_implied(secured: Cluster, payments: Partition) -> None:
    def reported(*acls: Acl) -> int:
        set_acls(secured, *acls)
        asked = {"topics": [{"name": "payments"}]}
        listed = call_as(
            ALICE, secured[1], "Metadata", include_topic_authorized_operations=True, **asked
        )
        paged = call_as(ALICE, secured[1], "DescribeTopicPartitions", **asked)
        assert not errors_in([listed, paged])
        return only(list({only(r.topics).topic_authorized_operations for r in (listed, paged)}))

    def allow(operation: Op) -> Acl:
        return Acl(operation, Kind.TOPIC, "payments")

    for operation in (Op.READ, Op.WRITE, Op.DELETE, Op.ALTER):
        assert reported(allow(operation)) == bits(operation, Op.DESCRIBE)
    assert reported(allow(Op.DESCRIBE), allow(Op.ALTER_CONFIGS)) == bits(
        Op.DESCRIBE, Op.ALTER_CONFIGS, Op.DESCRIBE_CONFIGS
    )
    assert reported(allow(Op.DESCRIBE), allow(Op.READ).denied()) == bits(Op.DESCRIBE)


def test_authorized_operations_of_the_cluster(secured: Cluster) -> None:
    def reported(operation: Op) -> set[int]:
        set_acls(secured, Acl(operation, Kind.CLUSTER))
        asked = {"include_cluster_authorized_operations": True}
        replies = [
            call_as(ALICE, secured[1], "DescribeCluster", **asked),
            call_as(ALICE, secured[1], "Metadata", 10, topics=[], **asked),
        ]
        return {reply.cluster_authorized_operations for reply in replies}

    assert reported(Op.ALTER) == {bits(Op.ALTER, Op.DESCRIBE)}
    assert reported(Op.CREATE) == {0}


def test_everybody_may_use_what_no_acl_covers_if_that_is_set(sandbox: Sandbox) -> None:
    cluster = secured_cluster(sandbox, settings={"allow.everyone.if.no.acl.found": "true"}).start()
    covered, uncovered = (create_topic(cluster, name).partition(0) for name in ("payments", "news"))

    set_acls(cluster, prefix("pay"))

    assert may_write(BOB, uncovered) and not may_write(BOB, covered)
    assert may_write(ALICE, covered)


def test_lists_of_topics_leave_out_the_hidden(secured: Cluster) -> None:
    topics = {name: create_topic(secured, name) for name in ("list-a", "list-b", "list-c")}
    set_acls(secured, write("list-a"), write("list-c"))

    with secured[1].connect(ALICE) as alice:
        for version, every in ((0, []), (None, None)):
            listed = alice.call("Metadata", version, topics=every).topics
            assert {topic.name for topic in listed} == {"list-a", "list-c"}
        first = alice.call("DescribeTopicPartitions", response_partition_limit=1)
        assert (only(first.topics).name, first.next_cursor.topic_name) == ("list-a", "list-c")
        rest = alice.call("DescribeTopicPartitions", cursor={"topic_name": "list-b"})
        assert (only(rest.topics).name, rest.next_cursor) == ("list-c", None)

        by_id = only(
            alice.call("Metadata", topics=[{"name": None, "topic_id": topics["list-b"].id}]).topics
        )
        assert (by_id.error_code, by_id.name, by_id.partitions) == (DENIED, None, [])
        for version in (0, None):
            hidden, absent = (
                only(alice.call("Metadata", version, topics=[{"name": name}]).topics)
                for name in ("list-b", "list-x")
            )
            assert vars(hidden) == vars(absent) | {"name": "list-b"}


def test_lists_of_groups_and_offsets_leave_out_the_hidden(secured: Cluster) -> None:
    shown, hidden = create_topic(secured), create_topic(secured)
    WatchedGroup("ours", shown).coordinator()
    commits = [{"topic_id": topic.id, "partitions": [{}]} for topic in (shown, hidden)]
    for group in ("ours", "theirs"):
        wait_for(
            "a commit",
            lambda g=group: not errors_in(secured.call("OffsetCommit", group_id=g, topics=commits)),
        )
    set_acls(secured, Acl(Op.READ, Kind.GROUP, "ours"), write(shown.name))

    with secured[1].connect(ALICE) as alice:
        assert only(alice.call("ListGroups").groups).group_id == "ours"
        assert (
            only(alice.call("OffsetFetch", 2, group_id="ours", topics=None).topics).name
            == shown.name
        )
        group = only(
            alice.call("OffsetFetch", groups=[{"group_id": "ours", "topics": None}]).groups
        )
        assert only(group.topics).topic_id == shown.id
        described = alice.call(
            "DescribeGroups", groups=["ours", "theirs"], include_authorized_operations=True
        )
        ours, theirs = sorted(described.groups, key=lambda group: group.group_id)
        assert ours.authorized_operations == bits(Op.READ, Op.DESCRIBE)
        assert theirs.error_code == Error.GROUP_AUTHORIZATION_FAILED

    set_acls(secured, Acl(Op.DESCRIBE, Kind.CLUSTER))
    listed = call_as(ALICE, secured[1], "ListGroups").groups
    assert {group.group_id for group in listed} >= {"ours", "theirs"}

    def consumer_lag(login: Login) -> int:
        status = caller_for(secured[1], login).attempt(
            secured.sandbox.directory, "cluster status --json"
        )
        return int(json.loads(status.stdout)["consumer_lag"])

    shown.partition(0).write("unread")
    assert (consumer_lag(ALICE), consumer_lag(ADMIN) > 0) == (0, True)


def test_a_pattern_is_given_only_the_topics_that_its_subscriber_may_see(secured: Cluster) -> None:
    shown, _ = create_topic(secured, "matched-a"), create_topic(secured, "matched-b")
    WatchedGroup("by-pattern", shown).coordinator()
    set_acls(secured, Acl(Op.READ, Kind.GROUP, "by-pattern"), write(shown.name))
    join = {
        "group_id": "by-pattern",
        "member_id": "m",
        "rebalance_timeout_ms": 60_000,
        "topic_partitions": [],
    }

    assignment = wait_for(
        "an assignment",
        lambda: (
            call_as(
                ALICE,
                secured[1],
                "ConsumerGroupHeartbeat",
                subscribed_topic_regex="matched-.*",
                **join,
            ).assignment
        ),
    )

    assert only(assignment.topic_partitions).topic_id == shown.id


def test_the_allowed_part_of_a_request_is_served(secured: Cluster) -> None:
    hidden, shown = create_partition(secured, 1), create_partition(secured, 1)
    set_acls(secured, write(shown.topic.name, operation=Op.ALL))
    both = (hidden, shown)

    with secured[1].connect(ALICE) as alice:
        data = [only(p.produce_request(batch_of("a"))["topic_data"]) for p in both]
        written = alice.call("Produce", acks=1, timeout_ms=TIMEOUT_MS, topic_data=data)
        read = alice.call("Fetch", topics=[only(p.fetch_request(0)["topics"]) for p in both])
        assert (hidden.read(), shown.read()) == ([], ["a"])
        deleted = alice.call("DeleteTopics", topics=[{"name": p.topic.name} for p in both])

    for reply, key in ((written, "topic_id"), (read, "topic_id"), (deleted, "name")):
        errors = {getattr(part, key): errors_in(part) for part in reply.responses}
        of_hidden, of_shown = (p.topic.name if key == "name" else p.topic.id for p in both)
        assert errors == {of_hidden: {DENIED}, of_shown: set()}
    assert topic_names(secured[1]) & {p.topic.name for p in both} == {hidden.topic.name}


def test_a_denied_write_with_acks_0_closes_the_connection(
    secured: Cluster, payments: Partition
) -> None:
    set_acls(secured)
    with secured[1].connect(ALICE) as alice:
        alice.send("Produce", **payments.produce_request(batch_of("a"), acks=0))
        assert alice.is_closed_without_reply()


def test_creating_a_topic_by_asking_for_it_needs_create(secured: Cluster) -> None:
    def errors_of_asking(name: str, *acls: Acl) -> set[Error]:
        set_acls(secured, *acls)
        errors = errors_in(call_as(ALICE, secured[1], "Metadata", topics=[{"name": name}]))
        assert (name in topic_names(secured[1])) == (not errors)
        return errors

    create = write("auto-a", operation=Op.CREATE)
    assert errors_of_asking("auto-a", write("auto-a")) == {DENIED}
    assert errors_of_asking("auto-a", create) == {DENIED}
    assert errors_of_asking("auto-a", write("auto-a"), create) == set()
    assert errors_of_asking("auto-b", write("auto-b"), Acl(Op.CREATE, Kind.CLUSTER)) == set()
    secured[1].await_log(
        "'User:alice' from 127.0.0.1 asks for CreateTopics by way of Metadata: 'auto-b'"
    )


def test_the_settings_of_a_new_topic_need_describe_configs(secured: Cluster) -> None:
    name = fresh_name()
    set_acls(secured, write(name, operation=Op.CREATE))
    wanted = {"name": name, "num_partitions": 1, "replication_factor": 1}

    created = only(call_as(ALICE, secured[1], "CreateTopics", topics=[wanted]).topics)

    assert (created.error_code, created.topic_config_error_code) == (Error.NONE, DENIED)
    assert not created.configs


def test_an_acl_that_is_removed_stops_a_fetch_session(secured: Cluster) -> None:
    orders = create_partition(secured, 1)
    orders.write("before")
    set_acls(secured, Acl(Op.READ, Kind.TOPIC, orders.topic.name))

    with secured[1].connect(ALICE) as alice:
        first = alice.call("Fetch", session_epoch=0, **orders.fetch_request(0))
        assert values_in(fetch_outcome(first).records) == ["before"]
        set_acls(secured)
        orders.write("after")
        second = fetch_outcome(alice.call("Fetch", session_id=first.session_id, session_epoch=1))

    assert second.error_code == DENIED and not second.records


BAD_ACLS = {
    "host-name": write("a", host="localhost"),
    "bare-principal": write("a", principal="alice"),
    "no-name": write(""),
    "long-name": write("a" * 1025),
    "pattern-of-a-filter": write("a", resource_pattern_type=MATCH),
    "unknown-operation": write("a", operation=99),
    "another-cluster": Acl(Op.ALTER, Kind.CLUSTER, "other"),
}


@pytest.mark.parametrize("fault", BAD_ACLS)
def test_a_bad_acl_is_refused_alone(secured: Cluster, fault: str) -> None:
    set_acls(secured)

    bad, good = secured.call(
        "CreateAcls", creations=[BAD_ACLS[fault]._asdict(), write("a")._asdict()]
    ).results

    assert (bad.error_code, good.error_code) == (Error.INVALID_REQUEST, Error.NONE)
    assert bad.error_message
    wait_for_value("the ACLs", lambda: acls_on(secured[1]), {write("a")})


def test_filters_select_what_is_shown_and_deleted(secured: Cluster) -> None:
    bobs, denial = write("payments", principal="User:bob"), write("payments").denied()
    covering = {write("payments"), bobs, denial, prefix("pay"), write("*")}
    set_acls(secured, *covering, prefix("payroll"), write("pay"))

    assert (
        acls_on(secured[1], resource_name_filter="payments", pattern_type_filter=MATCH) == covering
    )
    assert acls_on(secured[1], resource_name_filter="pay") == {prefix("pay"), write("pay")}
    filters = [
        {"principal_filter": "User:bob"},
        {"permission_type": denial.permission_type},
        {"pattern_type_filter": PREFIXED},
    ]
    reply = secured.call("DeleteAcls", filters=[EVERY_ACL | each for each in filters])

    assert [len(result.matching_acls) for result in reply.filter_results] == [1, 1, 2]
    wait_for_value(
        "the ACLs", lambda: acls_on(secured[1]), {write("payments"), write("*"), write("pay")}
    )


def test_changes_and_denials_are_logged_and_no_name_can_forge_a_line(
    secured: Cluster, payments: Partition
) -> None:
    forged = (
        "x' in Fetch\n2030-01-01 info 'User:bob' from 127.0.0.1 asks for DeleteTopics: 'payments'"
    )
    set_acls(secured, Acl(Op.READ, Kind.GROUP, forged), write("payments", operation=Op.READ))
    try_alter(secured, "payments", {"retention.ms": 123456789, "ssl.key.password": "hush-hush"})
    secured.call("AlterUserScramCredentials", upsertions=[scram_user("carol")])

    # Only some denials a second are logged, and earlier tests may have used those up.
    def denials() -> str:
        may_write(ALICE, payments, source="127.0.0.9")
        call_as(BOB, secured[1], "Heartbeat", group_id=forged)
        return secured[1].process.log()

    expected = [
        "denied 'User:alice' from 127.0.0.9 WRITE on TOPIC 'payments' in Produce",
        r"denied 'User:bob' from 127.0.0.1 READ on GROUP 'x\x27 in Fetch\x0a2030",
    ]
    log = wait_for("the denials", denials, lambda log: all(line in log for line in expected))
    by_admin = "'User:admin' from 127.0.0.1 asks for "
    assert f"{by_admin}CreateAcls: ALLOW 'User:alice' from '*' READ on LITERAL GROUP 'x" in log
    assert f"{by_admin}IncrementalAlterConfigs: topic 'payments' (retention.ms='123456789'" in log
    assert f"{by_admin}AlterUserScramCredentials: set SCRAM-SHA-256 of 'carol'" in log
    assert not re.search("^2030|'User:bob' from 127.0.0.1 asks|hush-hush|-secret", log, re.M)


def test_acls_users_and_quotas_survive_failover_snapshots_and_restarts(sandbox: Sandbox) -> None:
    snapshots = {
        "metadata.log.max.records.between.snapshots": 10,
        "metadata.log.trailing.records": 2,
    }
    cluster = secured_cluster(sandbox, THREE_COMBINED, snapshots, shards=1).start()
    payments = create_topic(cluster, "payments", replication_factor=3).partition(0)
    acls = {prefix("pay"), write("*", principal="User:bob").denied()}
    set_acls(cluster, *acls)
    set_quota(cluster, {"user": "bob"}, producer_byte_rate=5000)
    cluster.call("AlterUserScramCredentials", upsertions=[scram_user("carol"), scram_user("dave")])

    first = cluster.active_controller()
    cluster.terminate(first.id)
    assert not errors_in(
        cluster.call("AlterUserScramCredentials", deletions=[{"name": "dave", "mechanism": 1}])
    )
    # Enough for a snapshot, from which alone the stopped one can catch up.
    for rate in range(1, 31):
        set_quota(cluster, {"client-id": None}, consumer_byte_rate=rate)
    quotas = {
        frozenset({("user", "bob")}): {"producer_byte_rate": 5000},
        frozenset({("client-id", None)}): {"consumer_byte_rate": 30},
    }

    def await_all_kept() -> None:
        wait_for_value(
            "what each broker knows",
            lambda: [(acls_on(b), users_on(b), quotas_on(b)) for b in cluster.running_brokers],
            [(acls, {"carol"}, quotas)] * 3,
        )

    cluster.start(first.id)
    await_all_kept()
    cluster.kill(1, 2, 3)
    cluster.start()
    await_all_kept()
    payments.topic.await_full_isr()
    assert may_write(ALICE, payments) and not may_write(BOB, payments)


def test_without_an_authorizer_acls_are_refused(shared_node: Cluster) -> None:
    replies = [
        shared_node.call("DescribeAcls", **EVERY_ACL),
        shared_node.call("CreateAcls", creations=[write("a")._asdict()]),
        shared_node.call("DeleteAcls", filters=[EVERY_ACL]),
    ]
    assert [errors_in(reply) for reply in replies] == [{Error.SECURITY_DISABLED}] * 3


def admin_flags(cluster: Cluster) -> str:
    return (
        f"--command-config {caller_for(cluster[1], ADMIN).write_file(cluster.sandbox.directory)} "
    )


@pytest.mark.parametrize("protocol", ["classic", "consumer"])
def test_real_clients_need_only_the_acls_of_their_roles(secured: Cluster, protocol: str) -> None:
    topic, group, admin = fresh_name(), f"team-{protocol}", admin_flags(secured)
    set_acls(secured)
    for role in ("User:alice --producer", f"User:bob --consumer --group {group}"):
        ACLS.succeed(secured.bootstrap, f"{admin} --add --topic {topic} --allow-principal {role}")

    def settings(login: Login) -> dict[str, str]:
        sasl = {"sasl.mechanism": "PLAIN", "sasl.username": login[0], "sasl.password": login[1]}
        return {
            "bootstrap.servers": secured.bootstrap,
            "security.protocol": "SASL_PLAINTEXT",
            **sasl,
        }

    errors: list[object] = []
    producer = Producer({**settings(ALICE), "enable.idempotence": True})
    producer.produce(topic, "paid", on_delivery=lambda error, _: errors.append(error))
    producer.flush(30)
    assert errors == [None]

    consumer = Consumer(
        {
            **settings(BOB),
            "group.id": group,
            "group.protocol": protocol,
            "auto.offset.reset": "earliest",
        }
    )
    try:
        consumer.subscribe([topic])
        message = consumer.poll(30)
        assert (message.error(), message.value()) == (None, b"paid")
        committed = only(consumer.commit(message, asynchronous=False))
        assert (committed.error, committed.offset) == (None, 1)
    finally:
        consumer.close()


def test_removing_needs_force_and_a_denied_command_says_why(secured: Cluster) -> None:
    set_acls(secured, write("a"))
    alice = caller_for(secured[1], ALICE)

    unforced = ACLS.attempt(secured.bootstrap, admin_flags(secured) + "--remove --topic a")
    denied = alice.attempt(secured.sandbox.directory, "acls --remove --topic a --force")

    assert unforced.returncode != 0 and "--force" in unforced.stderr
    assert denied.returncode != 0 and "authorization failed" in denied.stderr
    assert acls_on(secured[1]) == {write("a")}


@pytest.mark.slow
def test_the_command_agrees_with_kafkas(secured: Cluster) -> None:
    steps = [
        "--add --allow-principal User:alice --allow-principal User:bob --allow-host 127.0.0.2 "
        "--producer --consumer --topic pay --group team "
        "--transactional-id tx --resource-pattern-type prefixed",
        "--add --allow-principal User:* --deny-principal User:eve --operation Describe "
        "--operation AlterConfigs --cluster --topic *",
        "--remove --force --deny-principal User:eve --operation Describe --topic payments "
        "--resource-pattern-type match",
    ]

    def by_resource(listing: str) -> dict[str, set[str]]:
        blocks = (
            list(map(str.strip, block.splitlines())) for block in listing.strip().split("\n\n")
        )
        return {heading: set(entries) for heading, *entries in blocks}

    outcomes = []
    for tool in (KAFKA_ACLS, ACLS):
        set_acls(secured)
        for step in steps:
            tool.succeed(secured.bootstrap, admin_flags(secured) + step)
        listing = tool.succeed(secured.bootstrap, admin_flags(secured) + "--list")
        outcomes.append((acls_on(secured[1]), by_resource(listing)))

    assert outcomes[0] == outcomes[1]
    assert len(outcomes[0][0]) == 2 * (4 + 1 + 2) + 2 * 2 * 2 - 1
