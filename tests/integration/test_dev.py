"""`paceline dev`, as a newcomer uses it."""

import signal
import socket

import pytest
from harness.connection import Connection
from harness.paths import PACELINE
from harness.ports import HOST, is_free
from harness.process import Command, Process, run
from harness.sandbox import Sandbox
from harness.tools import CONSUME, PRODUCE, TOPICS, labelled_rows
from harness.waiting import wait_for


class Dev:
    def __init__(self, sandbox: Sandbox, brokers: int, *flags: str | int) -> None:
        first_port = sandbox.ports.take(brokers + 1)
        self.ports = range(first_port, first_port + brokers + 1)  # The last is the controller's.
        self.server = f"{HOST}:{first_port}"
        data_dir = sandbox.directory / "dev"
        self.command: Command = [
            PACELINE,
            "dev",
            "--port",
            first_port,
            "--data-dir",
            data_dir,
            *flags,
        ]
        self._sandbox = sandbox

    def start(self) -> Process:
        process = self._sandbox.spawn("dev", self.command)
        wait_for(
            "dev to say how to connect",
            process.printed_lines,
            lambda lines: any("bootstrap.servers=" in line for line in lines),
        )
        return process


def test_a_first_write_makes_a_topic_with_three_replicas(sandbox: Sandbox) -> None:
    dev = Dev(sandbox, 3)
    dev.start()

    with Connection(dev.ports[0]) as connection:
        brokers = connection.call("Metadata", topics=[]).brokers
    assert {b.node_id: b.port for b in brokers} == dict(zip((1, 2, 3), dev.ports, strict=False))

    PRODUCE.succeed(dev.server, "--topic orders", stdin="hello\n")
    header, *_ = labelled_rows(TOPICS.succeed(dev.server, "--describe --topic orders"))
    assert header["ReplicationFactor"] == "3"


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM], ids=lambda how: how.name)
def test_a_signal_stops_every_node_and_the_data_is_there_next_time(
    sandbox: Sandbox, how: signal.Signals
) -> None:
    dev = Dev(sandbox, 3)
    process = dev.start()
    PRODUCE.succeed(dev.server, "--topic orders", stdin="kept\n")

    process.end_with(how)

    assert process.await_exit() == 0
    assert [port for port in dev.ports if not is_free(port)] == []
    dev.start()
    flags = "--topic orders --from-beginning --max-messages 1"
    assert CONSUME.succeed(dev.server, flags) == "kept\n"


def test_the_broker_count_and_overrides_are_obeyed(sandbox: Sandbox) -> None:
    dev = Dev(sandbox, 2, "--brokers", 2, "--override", "num.partitions=5")
    dev.start()

    TOPICS.succeed(dev.server, "--create --topic orders")

    header, *_ = labelled_rows(TOPICS.succeed(dev.server, "--describe --topic orders"))
    assert (header["PartitionCount"], header["ReplicationFactor"]) == ("5", "2")


def test_a_busy_port_is_named_and_no_node_is_left_running(sandbox: Sandbox) -> None:
    dev = Dev(sandbox, 3)

    with socket.create_server((HOST, dev.ports[1])):
        result = run(dev.command)

    assert result.returncode == 1
    assert str(dev.ports[1]) in result.stderr
    assert [port for port in dev.ports if not is_free(port)] == []
