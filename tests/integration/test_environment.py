"""Settings from the environment, and the container files that rely on them."""

import json
import re
from typing import Any

import pytest
from harness.cluster import ONE_NODE, THREE_COMBINED, Cluster
from harness.paths import PACELINE, ROOT
from harness.ports import HOST
from harness.process import output_of, run
from harness.sandbox import Sandbox
from harness.stream import Stream
from harness.topic import create_topic
from harness.web import Web
from test_dev import Dev


def test_a_node_obeys_its_environment_and_keeps_unknown_values_to_itself(sandbox: Sandbox) -> None:
    cluster = Cluster(sandbox, ONE_NODE, {"num.partitions": 2, "broker.rack": "file"})
    node = cluster[1]
    variables = ["KAFKA_NUM_PARTITIONS=3", "KAFKA_BROKER_RACK=kafka", "PACELINE_BROKER_RACK=ours"]
    node.command = ["env", *variables, "KAFKA_PASWORD=hunter2", *node.command]

    cluster.start()

    assert len(create_topic(cluster).states()) == 3
    assert node.call("Metadata", topics=[]).brokers[0].rack == "ours"
    node.await_log("KAFKA_PASWORD: unknown setting")
    assert "hunter2" not in node.process.log()


def test_the_nodes_of_dev_take_nothing_from_the_environment(sandbox: Sandbox) -> None:
    dev, elsewhere = Dev(sandbox, 3), sandbox.directory / "elsewhere"
    dev.command = ["env", "KAFKA_NODE_ID=7", f"PACELINE_LOG_DIRS={elsewhere}", *dev.command]

    dev.start()

    assert not elsewhere.exists()


@pytest.mark.parametrize(
    ("variables", "arguments", "expected"),
    [
        ([], [], "serve PLAINTEXT://localhost:9092"),
        (["KAFKA_ADVERTISED_LISTENERS=A://b:1"], [], "serve A://b:1"),
        (["KAFKA_LISTENERS=CONTROLLER://:9093"], [], "serve"),
        ([], ["serve", "my.properties"], "serve my.properties"),
    ],
)
def test_the_image_chooses_a_listener_only_if_the_user_has_not(
    sandbox: Sandbox, variables: list[str], arguments: list[str], expected: str
) -> None:
    # In place of a node, which would listen on every interface.
    echo = sandbox.directory / "paceline"
    echo.write_text('#!/bin/sh\necho "$@" $KAFKA_ADVERTISED_LISTENERS\n')
    echo.chmod(0o755)
    start = ["env", f"PATH={sandbox.directory}", *variables, ROOT / "packaging/container-start"]

    assert output_of([*start, *arguments]).strip() == expected


def compose_services() -> dict[str, Any]:
    convert = "import json, sys, yaml; json.dump(yaml.safe_load(sys.stdin), sys.stdout)"
    text = (ROOT / "compose.yaml").read_text()
    return dict(json.loads(output_of(["/usr/bin/python3", "-c", convert], text))["services"])


class ComposeNetwork:
    """Gives each port of each container one on loopback."""

    def __init__(self, services: dict[str, Any], ports: dict[tuple[str, int], int]) -> None:
        self._ports = ports
        self._published = {
            int(outer): (name, int(inner))
            for name, service in services.items()
            for _, outer, inner in (mapping.split(":") for mapping in service["ports"])
        }

    def inside(self, service: str, text: str, own_hosts: tuple[str, ...] = ("", "0.0.0.0")) -> str:
        """An address that leads nowhere in the compose file raises a KeyError."""

        def rewrite(address: re.Match[str]) -> str:
            host, port = address[1], int(address[2])
            if host == "localhost" and host not in own_hosts:
                return f"{HOST}:{self._ports[self._published[port]]}"
            return f"{HOST}:{self._ports[service if host in own_hosts else host, port]}"

        return re.sub(r"([\w.-]*):(\d+)", rewrite, text)


def test_the_compose_files_environments_make_a_cluster_that_survives_a_node(
    sandbox: Sandbox,
) -> None:
    services, cluster = compose_services(), Cluster(sandbox, THREE_COMBINED)
    nodes = {name: cluster[s["environment"]["KAFKA_NODE_ID"]] for name, s in services.items()}
    ports = {}
    for name, node in nodes.items():
        ports[name, 9094] = node.port
        ports |= {(name, port): sandbox.ports.take() for port in (9092, 9093, 8080)}
    network = ComposeNetwork(services, ports)
    for name, node in nodes.items():
        (volume,) = services[name]["volumes"]
        variables = [
            network.inside(name, f"{variable}={value}").replace(
                volume.split(":")[1], str(node.data_dir)
            )
            for variable, value in services[name]["environment"].items()
        ]
        assert f"KAFKA_LOG_DIRS={node.data_dir}" in variables
        path = f"PATH={PACELINE.parent}"
        node.command = ["env", path, *variables, ROOT / "packaging/container-start"]

    cluster.start()

    for name, node in nodes.items():
        assert "unknown setting" not in node.process.log()
        _, _, *check = services[name]["healthcheck"]["test"]
        result = run([PACELINE, *(network.inside(name, word, ("localhost",)) for word in check)])
        assert result.returncode == 0, result.stderr
    assert Web(ports["node-1", 8080]).request("/").status == 200
    orders = create_topic(cluster, partitions=3)
    assert {len(state.replicas) for state in orders.states()} == {3}
    stream = Stream(orders)
    stream.await_progress()
    cluster.terminate(1)
    stream.await_progress()
    stream.finish_and_audit()
