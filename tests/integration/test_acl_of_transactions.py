"""What a user is told of transactions, and may add to them, when only some names are allowed."""

import base64
from collections.abc import Iterator

import pytest
from harness.access import (
    ADMIN,
    ALICE,
    Acl,
    Kind,
    Op,
    call_as,
    errors_in,
    secured_cluster,
    set_acls,
)
from harness.admin import only
from harness.cluster import Cluster
from harness.connection import Login
from harness.errors import Error
from harness.own_requests import INSPECT_ALL, own_request
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.transactions import COMMIT, Transactor
from harness.waiting import wait_for
from harness.web import Web, serve_http

TAG_FOR_TRANSACTIONS = bytes([1, 0, 1, True])


class Till:
    """A topic, and a producer whose transactional id is the topic's name."""

    def __init__(self, cluster: Cluster) -> None:
        self.partition = create_partition(cluster, 1)
        self.name = self.partition.topic.name
        self.producer = Transactor(cluster, self.name)


@pytest.fixture(scope="module")
def site() -> Iterator[tuple[Cluster, Web]]:
    with Sandbox() as sandbox:
        cluster = secured_cluster(sandbox)
        web = serve_http(cluster)[1]
        Transactor(cluster.start())  # The first one makes the coordinator start.
        yield cluster, web


@pytest.fixture
def secured(site: tuple[Cluster, Web]) -> Cluster:
    return site[0]


def test_transactions_and_their_topics_show_only_to_those_who_may_describe_them(
    secured: Cluster,
) -> None:
    shown, hidden = Till(secured), Till(secured)
    for till in (shown, hidden):
        shown.producer.write(till.partition, "b")
    ids = [shown.producer.name, hidden.producer.name]
    set_acls(
        secured, *(Acl(Op.DESCRIBE, k, shown.name) for k in (Kind.TRANSACTIONAL_ID, Kind.TOPIC))
    )

    listed = call_as(ALICE, secured[1], "ListTransactions")
    described = call_as(ALICE, secured[1], "DescribeTransactions", transactional_ids=ids)

    assert only(listed.transaction_states).transactional_id == shown.name
    assert {
        each.transactional_id: (each.error_code, [topic.topic for topic in each.topics])
        for each in described.transaction_states
    } == {
        shown.name: (Error.NONE, [shown.name]),
        hidden.name: (Error.TRANSACTIONAL_ID_AUTHORIZATION_FAILED, []),
    }


@pytest.fixture
def shown_and_hidden(secured: Cluster) -> Iterator[list[Transactor]]:
    """Two open transactions. Alice may describe the cluster, and the id of the first."""
    orders = create_partition(secured, 1)
    producers = [Transactor(secured, name) for name in ("shown-till", "hidden-till")]
    for producer in producers:
        producer.write(orders, "open")
    its_id = Acl(Op.DESCRIBE, Kind.TRANSACTIONAL_ID, producers[0].name)
    set_acls(secured, Acl(Op.DESCRIBE, Kind.CLUSTER), its_id)
    yield producers
    for producer in producers:
        producer.finish(COMMIT)


def test_the_doctor_is_told_only_the_transactional_ids_that_its_user_may_describe(
    secured: Cluster, shown_and_hidden: list[Transactor]
) -> None:
    request = INSPECT_ALL + TAG_FOR_TRANSACTIONS

    def named_to(login: Login) -> list[bool]:
        reply = own_request(login, secured[1], "InspectBroker", 0, request).read()
        return [producer.name.encode() in reply for producer in shown_and_hidden]

    assert named_to(ADMIN) == [True, True]
    assert named_to(ALICE) == [True, False]


def test_the_console_names_only_the_transactional_ids_that_its_user_may_describe(
    site: tuple[Cluster, Web], shown_and_hidden: list[Transactor]
) -> None:
    shown, hidden = shown_and_hidden

    def names_for(login: Login) -> list[str | None]:
        def listed() -> dict[int, str | None]:
            pair = base64.b64encode(":".join(login).encode()).decode()
            reply = site[1].request("/api/transactions", headers={"Authorization": f"Basic {pair}"})
            assert reply.status == 200, reply
            return {each["producer"]: each["id"] for each in reply.json["transactions"]}

        names = wait_for("both transactions", listed, lambda ids: {shown.id, hidden.id} <= set(ids))
        return [names[shown.id], names[hidden.id]]

    # The report is kept for a while, so each must be given a view of their own.
    assert names_for(ADMIN) == [shown.name, hidden.name]
    assert names_for(ALICE) == [shown.name, None]
    assert names_for(ADMIN) == [shown.name, hidden.name]


def test_one_denied_topic_keeps_all_out_of_the_transaction(secured: Cluster) -> None:
    allowed, denied = Till(secured), Till(secured)
    request = allowed.producer.add_request(allowed.partition, denied.partition)
    set_acls(
        secured, *(Acl(Op.WRITE, k, allowed.name) for k in (Kind.TRANSACTIONAL_ID, Kind.TOPIC))
    )

    reply = call_as(ALICE, secured[1], "AddPartitionsToTxn", **request)

    assert {topic.name: errors_in(topic) for topic in reply.results_by_topic_v3_and_below} == {
        allowed.name: {Error.OPERATION_NOT_ATTEMPTED},
        denied.name: {Error.TOPIC_AUTHORIZATION_FAILED},
    }
    assert allowed.producer.describe().transaction_state == "Empty"
