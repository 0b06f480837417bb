"""Clusters whose nodes prove to each other who they are."""

import json
import re
import struct
from dataclasses import replace

import pytest
from harness.callers import AUTHORIZER, Caller, add_listener, jaas, reach_as, stores
from harness.certificates import Authority
from harness.cluster import ONE_NODE, SEPARATE_CONTROLLER, THREE_COMBINED, Cluster, Layout
from harness.connection import framed
from harness.damage import flip_bit, place_of
from harness.node import Node, Settings
from harness.operating import operate
from harness.partition import Partition
from harness.process import output_of
from harness.sandbox import Sandbox
from harness.topic import create_partition
from harness.waiting import wait_for

SCRAM = "SCRAM-SHA-512"
NODE_LOGIN = {"sasl.jaas.config": jaas(SCRAM, username="node", password="node-secret")}
# So that only the controller's watch can notice a death in time.
LONG_SESSIONS = {"broker.session.timeout.ms": 600_000, "auto.leader.rebalance.enable": "false"}

QUORUM, CONTROL, REPLICATION, WATCH, REPAIR = range(1, 6)
HELLO, HELLO_REPLY = 80, 81


class Secured:
    """Every listener has the protocol. With SSL, each node has a subject of its own."""

    def __init__(self, sandbox: Sandbox, layout: Layout, protocol: str, more: Settings) -> None:
        self.authority = authority = Authority(sandbox.directory)
        self.cluster = Cluster(sandbox, layout, LONG_SESSIONS)
        subjects = ";".join(f"User:CN=node{n}" for n in self.cluster.nodes)
        mutual = {"ssl.client.auth": "required", "super.users": subjects}
        self.callers: dict[int, Caller] = {}
        for node in self.cluster.nodes.values():
            keystore = authority.issue(f"node{node.id}")
            node.configure(stores(keystore, authority.file))
            node.configure({**(mutual if protocol == "SSL" else NODE_LOGIN), **more})
            node.configure(
                {"listener.security.protocol.map": f"PLAINTEXT:{protocol},CONTROLLER:{protocol}"}
            )
            self.callers[node.id] = (
                Caller(node.port, authority.file, keystore)
                if protocol == "SSL"
                else Caller(node.port, authority.file, None, SCRAM, "node", "node-secret")
            )
            reach_as(node, self.callers[node.id])


def last_cause(caller: Caller, orders: Partition) -> str:
    line = f"explain --topic {orders.topic.name} --partition 0 --json"
    report = json.loads(caller.succeed(orders.topic.cluster.sandbox.directory, line))
    return report["events"][0]["cause"]


def is_greeted_as_node(caller: Caller, purpose: int, epoch: int) -> bool:
    """Says the Hello that broker 2 would."""
    no_cluster_id, no_tags = b"\0", b"\0"
    hello = struct.pack(">Bhhb", HELLO, 0, 0, purpose) + no_cluster_id
    hello += struct.pack(">iqiiq", 2, epoch, 0, 0, 1 << 40) + no_tags
    # A new user takes a moment to reach every node.
    with wait_for(f"a login as {caller.user}", caller.connect) as connection:
        connection.send_bytes(framed(hello))
        try:
            return connection.receive_bare_frame()[0] == HELLO_REPLY
        except ConnectionError:
            return False


@pytest.mark.parametrize(
    ("protocol", "layout"),
    [
        ("SSL", SEPARATE_CONTROLLER),
        ("SASL_SSL", Layout(brokers=(1, 2, 3), controllers=(100, 101, 102))),
        ("SASL_SSL", THREE_COMBINED),
    ],
    ids=["mutual-tls", "scram", "scram-combined"],
)
def test_replication_failover_and_repair(sandbox: Sandbox, protocol: str, layout: Layout) -> None:
    secured = Secured(sandbox, layout, protocol, AUTHORIZER)
    cluster = secured.cluster.start()
    victim, heir, third = sorted(layout.brokers, key=cluster.active_controller().id.__eq__)
    orders = create_partition(
        cluster, victim, heir, third, config={"internal.segment.bytes": 1 << 20}
    )
    values = [str(n).ljust(400_000, ".") for n in range(6)]
    for value in values:
        orders.write(value)
    orders.topic.await_identical_replicas()

    cluster.kill(victim)
    orders.await_state(leader=heir, isr={heir, third})
    assert last_cause(secured.callers[heir], orders) == "broker_died"
    orders.write("later")
    cluster.start(victim)
    orders.topic.await_identical_replicas()

    cluster.terminate(victim)
    place = place_of(cluster[victim], orders.topic.name, 2)
    flip_bit(place.segment, place.position + 500)
    cluster.start(victim)
    orders.topic.await_identical_replicas()

    assert orders.read() == [*values, "later"]
    logs = "".join(node.log_of_all_lives() for node in cluster.nodes.values())
    assert [word for word in ("node-secret", "denied", "failed login") if word in logs] == []


@pytest.mark.parametrize("authorizer", [{}, AUTHORIZER], ids=["no-acls", "acls"])
@pytest.mark.parametrize("protocol", ["SSL", "SASL_SSL"])
def test_a_client_cannot_pose_as_a_node(sandbox: Sandbox, protocol: str, authorizer) -> None:
    settings = {**authorizer, "super.users": "User:admin"}
    secured = Secured(sandbox, Layout(brokers=(1, 2), controllers=(1,)), protocol, settings)
    cluster, own, node = secured.cluster, secured.callers[1], secured.cluster[1]
    # One subject for all, which needs no entry in super.users.
    cluster[2].configure({"ssl.keystore.location": node.settings["ssl.keystore.location"]})
    outside = add_listener(node, "OUTSIDE", protocol, sandbox.ports.take())
    cluster.start()
    if protocol == "SSL":
        clients = [replace(own, keystore=secured.authority.issue("alice"))]
    else:
        # Without ACLs, alice could give herself the password of any user in the metadata.
        names = ["alice"] if authorizer else ["alice", "admin"]
        clients = [replace(own, user=name, password="chosen") for name in names]
        for name in ["node", *names]:
            change = f"configs --alter --user {name} --add-config {SCRAM}=[password=chosen]"
            own.succeed(sandbox.directory, change)
    if authorizer:
        grant = "acls --add --allow-principal User:* --operation All --cluster"
        own.succeed(sandbox.directory, grant)
    epoch = int(node.await_log(r"broker 2 registered .*epoch (\d+)")[1])

    for purpose in (QUORUM, CONTROL, REPLICATION, WATCH, REPAIR):
        port = node.controller_port if purpose in (QUORUM, CONTROL) else node.port
        assert is_greeted_as_node(replace(own, port=port), purpose, epoch), purpose
        for client in clients:
            assert not is_greeted_as_node(replace(client, port=port), purpose, epoch), client.user
        # The node's name, which on this listener has the password that is in the metadata.
        for caller in (replace(own, password="chosen"), *clients):
            assert not is_greeted_as_node(replace(caller, port=outside), purpose, epoch)

    node.await_log("denied 'User:(CN=)?alice' from 127.0.0.1 a connection as a node")
    if protocol == "SASL_SSL":
        with pytest.raises(PermissionError):
            replace(own, password="chosen").connect()


def test_a_broker_with_the_wrong_password_is_kept_out_and_says_why(sandbox: Sandbox) -> None:
    secured = Secured(sandbox, Layout(brokers=(1, 2), controllers=(1,)), "SASL_SSL", {})
    cluster = secured.cluster
    cluster[2].configure({"sasl.jaas.config": jaas(SCRAM, username="node", password="outdated")})
    cluster.start(1)

    cluster[2].launch()

    cluster[2].await_log("cannot log in to .*invalid user name or password")
    cluster[1].await_log("failed login as 'User:node' .* on listener CONTROLLER")
    assert [broker.node_id for broker in cluster[1].call("Metadata", topics=[]).brokers] == [1]
    # It cannot know the users, and a client would take a refusal as final.
    with pytest.raises(ConnectionError):
        replace(secured.callers[2], user="alice").connect()


def listening_ports(node: Node) -> set[int]:
    listed = output_of(["ss", "--listening", "--tcp", "--numeric", "--processes"])
    return {int(port) for port in re.findall(rf":(\d+) .*pid={node.process.pid},", listed)}


def test_a_lone_node_guards_its_private_controller(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE)
    node = cluster[1]
    node.settings = {"log.dirs": node.data_dir, "listeners": f"SASL_PLAINTEXT://{node.address}"}
    node.configure({**NODE_LOGIN, **AUTHORIZER, "node.id": 1})
    reach_as(node, Caller(node.port, mechanism=SCRAM, user="node", password="node-secret"))

    create_partition(cluster.start(), 1).write("it reaches its own controller")

    (private,) = listening_ports(node) - {node.port}
    assert not is_greeted_as_node(Caller(private), CONTROL, -1)
    node.await_log("failed login from 127.0.0.1 on listener")


@pytest.mark.parametrize("protocol", ["SSL", "SASL_SSL"])
def test_a_running_cluster_is_secured_node_by_node(sandbox: Sandbox, protocol: str) -> None:
    authority = Authority(sandbox.directory)
    keystore = authority.issue("node")
    cluster = Cluster(sandbox, settings=LONG_SESSIONS).start()
    orders = create_partition(cluster, 1, 2, 3, config={"min.insync.replicas": 3})
    brokers = cluster.running_brokers
    login = () if protocol == "SSL" else (SCRAM, "app", "app-secret")
    operate(cluster, f"configs --alter --user app --add-config {SCRAM}=[password=app-secret]")
    callers = {
        b.id: Caller(sandbox.ports.take(), authority.file, keystore, *login) for b in brokers
    }
    written: list[str] = []

    def restart(node_id: int) -> None:
        cluster.terminate(node_id)
        cluster.start(node_id)
        orders.topic.await_full_isr()
        written.append(f"after restart {len(written)}")
        orders.write(written[-1])

    for node in cluster.nodes.values():
        node.configure(stores(keystore, authority.file))
        node.configure(NODE_LOGIN if login else {"ssl.client.auth": "required"})
        if node.is_broker:
            add_listener(node, "INSIDE", protocol, callers[node.id].port)
        restart(node.id)
    for node in brokers:
        reach_as(node, callers[node.id])
    for node in brokers:
        node.configure({"inter.broker.listener.name": "INSIDE"})
        restart(node.id)
    for node in brokers:
        node.configure({"listeners": f"INSIDE://{callers[node.id].address}"})
        restart(node.id)

    assert orders.read() == written
    victim = orders.state().leader
    cluster.kill(victim)
    orders.topic.await_isr_without(victim)
    assert last_cause(callers[orders.state().leader], orders) == "broker_died"
