"""Quotas on the bytes that clients produce and fetch. A slow machine only lengthens a wait."""

import time
from collections.abc import Iterator
from contextlib import ExitStack

import pytest
from harness.access import (
    ADMIN,
    ALICE,
    BOB,
    Acl,
    Entity,
    Kind,
    Op,
    caller_for,
    errors_in,
    quota_change,
    quotas_on,
    secured_cluster,
    set_acls,
    set_quota,
)
from harness.admin import only
from harness.batches import batch_of
from harness.cluster import Cluster
from harness.connection import Connection, Login
from harness.errors import Error
from harness.partition import Partition, fetch_outcome
from harness.sandbox import Sandbox
from harness.tools import CONFIGS, KAFKA_CONFIGS
from harness.topic import create_partition, fresh_name
from harness.waiting import wait_for_value

LONGEST_THROTTLE_MS = 25_000


@pytest.fixture(scope="module")
def secured() -> Iterator[Cluster]:
    with Sandbox() as sandbox:
        cluster = secured_cluster(sandbox, shards=3).start()
        set_acls(cluster, Acl(Op.ALL, Kind.TOPIC, "*", principal="User:*"))
        yield cluster


@pytest.fixture
def orders(secured: Cluster) -> Partition:
    """In a cluster without quotas."""
    for entity in quotas_on(secured[1]):
        set_quota(secured, dict(entity), producer_byte_rate=None, consumer_byte_rate=None)
    return create_partition(secured, 1)


def connect(orders: Partition, login: Login, client_id: str) -> Connection:
    connection = orders.topic.cluster[1].connect(login)
    connection.client_id = client_id
    return connection


def throttle_of_writing(connection: Connection, orders: Partition, size: int) -> int:
    reply = connection.call("Produce", **orders.produce_request(batch_of("x" * size)))
    assert not errors_in(reply)
    return int(reply.throttle_time_ms)


def test_a_producer_is_told_to_wait_and_is_made_to(secured: Cluster, orders: Partition) -> None:
    client = fresh_name()
    set_quota(secured, {"client-id": client}, producer_byte_rate=100_000)

    with connect(orders, ALICE, client) as alice:
        assert throttle_of_writing(alice, orders, 50_000) == 0
        began = time.monotonic()
        throttle_ms = throttle_of_writing(alice, orders, 150_000)
        alice.call("ApiVersions", 0)

        assert 500 <= throttle_ms <= 1010
        assert time.monotonic() - began >= (throttle_ms - 10) / 1000
        assert alice.call("Fetch", **orders.fetch_request(0)).throttle_time_ms == 0


def test_a_consumer_gets_a_seconds_worth_at_a_time(secured: Cluster, orders: Partition) -> None:
    client = fresh_name()
    for size in (150_000, 40_000, 40_000, 40_000):
        orders.write("x" * size)
    set_quota(secured, {"client-id": client}, consumer_byte_rate=100_000)

    with connect(orders, ALICE, client) as alice:
        began = time.monotonic()
        first = alice.call("Fetch", **orders.fetch_request(0))
        second = alice.call("Fetch", **orders.fetch_request(1))

    assert 500 <= first.throttle_time_ms <= 510
    assert time.monotonic() - began >= 0.49
    assert [len(fetch_outcome(reply).records) // 10_000 for reply in (first, second)] == [15, 8]


def test_connections_on_every_shard_share_a_quota_that_others_do_not_feel(
    secured: Cluster, orders: Partition
) -> None:
    client = fresh_name()
    set_quota(secured, {"user": None, "client-id": client}, producer_byte_rate=1000)

    with ExitStack() as held:
        first, *further = (held.enter_context(connect(orders, ALICE, client)) for _ in range(4))
        assert throttle_of_writing(first, orders, 500_000) == LONGEST_THROTTLE_MS

        assert [throttle_of_writing(c, orders, 1) for c in further] == [LONGEST_THROTTLE_MS] * 3
        for login, client_id in ((BOB, client), (ALICE, "another")):
            with connect(orders, login, client_id) as other:
                assert throttle_of_writing(other, orders, 1) == 0


def test_new_connections_do_not_get_a_consumer_past_its_quota(
    secured: Cluster, orders: Partition
) -> None:
    client = fresh_name()
    orders.write("x" * 500_000)
    set_quota(secured, {"client-id": client}, consumer_byte_rate=1000)

    def fetched() -> tuple[bool, int]:
        with connect(orders, ALICE, client) as alice:
            reply = alice.call("Fetch", **orders.fetch_request(0))
        return bool(fetch_outcome(reply).records), reply.throttle_time_ms

    assert [fetched(), fetched()] == [(True, LONGEST_THROTTLE_MS), (False, LONGEST_THROTTLE_MS)]


def test_the_most_specific_quota_applies(secured: Cluster, orders: Partition) -> None:
    users: list[Entity] = [{"user": "bob"}, {"user": None}, {}]
    clients: list[Entity] = [{"client-id": "app"}, {"client-id": None}, {}]
    in_kafkas_order = [user | client for user in users for client in clients][:-1]

    def is_throttled() -> bool:
        with connect(orders, BOB, "app") as bob:
            return throttle_of_writing(bob, orders, 1000) > 0

    # Each in turn is generous while all after it are mean, and then mean while it is the first.
    for entity in in_kafkas_order:
        set_quota(secured, entity, producer_byte_rate=1)
    for entity in in_kafkas_order:
        set_quota(secured, entity, producer_byte_rate=10**12)
        assert not is_throttled(), entity
        set_quota(secured, entity, producer_byte_rate=1)
        assert is_throttled(), entity
        set_quota(secured, entity, producer_byte_rate=None)
    assert not is_throttled()


@pytest.mark.parametrize(
    ("entity", "rates"),
    [
        ({"user": "a"}, {"producer_byte_rate": -1}),
        ({"user": "a"}, {"producer_byte_rate": 1.5}),
        ({"user": "a"}, {"consumer_byte_rate": float("nan")}),
        ({"user": "a"}, {"producer_byte_rate": 5, "request_percentage": 50}),
        ({"ip": "127.0.0.1"}, {"producer_byte_rate": 5}),
        ({"user": ""}, {"producer_byte_rate": 5}),
        ({}, {"producer_byte_rate": 5}),
    ],
)
def test_a_bad_quota_is_refused(
    secured: Cluster, orders: Partition, entity: Entity, rates: dict[str, float]
) -> None:
    outcome = only(
        secured.call("AlterClientQuotas", entries=[quota_change(entity, **rates)]).entries
    )

    assert outcome.error_code == Error.INVALID_REQUEST and outcome.error_message
    assert quotas_on(secured[1]) == {}


@pytest.mark.slow
def test_the_command_agrees_with_kafkas(secured: Cluster, orders: Partition) -> None:
    file = caller_for(secured[1], ADMIN).write_file(secured.sandbox.directory)
    entity = f"--command-config {file} --entity-type users --entity-name alice"
    entity += " --entity-type clients --entity-default"
    rates = {"producer_byte_rate": 1024, "consumer_byte_rate": 2048}
    key = frozenset({("user", "alice"), ("client-id", None)})

    described = []
    for tool in (KAFKA_CONFIGS, CONFIGS):
        additions = ",".join(f"{name}={rate}" for name, rate in rates.items())
        tool.succeed(secured.bootstrap, f"{entity} --alter --add-config {additions}")
        wait_for_value("the quotas", lambda: quotas_on(secured[1]), {key: rates})
        label, values = (
            tool.succeed(secured.bootstrap, f"{entity} --describe").strip().split(" are ")
        )
        described.append((label, set(values.split(", "))))
        CONFIGS.succeed(secured.bootstrap, f"{entity} --alter --delete-config {','.join(rates)}")
        wait_for_value("the quotas", lambda: quotas_on(secured[1]), {})

    assert described[0] == described[1]
