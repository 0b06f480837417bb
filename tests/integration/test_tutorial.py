"""Runs docs/tutorial.md against `paceline dev`, and checks the lab's routes."""

import json
import re
from typing import Any

from harness.paths import PACELINE, ROOT
from harness.process import run
from harness.sandbox import Sandbox
from harness.waiting import wait_for
from harness.web import Web

ONLY_LOOKS = re.compile(r"paceline (explain|verify|cluster) ")


def start_dev(sandbox: Sandbox) -> tuple[Any, Web]:
    first_port = sandbox.ports.take(5)
    command = ["env", "-C", sandbox.directory, PACELINE, "dev", "--json", "--port", first_port]
    (line,) = wait_for("dev to be ready", sandbox.spawn("dev", command).printed_lines)
    cluster = json.loads(line)
    assert cluster["console"] == f"http://127.0.0.1:{first_port + 4}/"
    return cluster, Web(first_port + 4)


def tutorial_steps() -> list[tuple[str, list[str]]]:
    """Each command, with lines that it must print. In those, "..." stands for anything."""
    blocks = re.findall(r"```console\n(.*?)```", (ROOT / "docs/tutorial.md").read_text(), re.DOTALL)
    steps = [step.splitlines() for step in re.split(r"^\$ ", "".join(blocks), flags=re.MULTILINE)]
    return [(command, shown) for command, *shown in steps[1:]]


def test_the_tutorial_holds(sandbox: Sandbox) -> None:
    cluster, _ = start_dev(sandbox)
    setting = (
        f"set -o pipefail; cd {sandbox.directory}; PATH={PACELINE.parent}:$PATH; "
        f"AT='--bootstrap-server {cluster['bootstrap_servers']}'; "
    )

    def mismatch(command: str, shown: list[str]) -> str | None:
        result = run(["bash", "-c", setting + command])
        patterns = [".*".join(map(re.escape, line.split("..."))) for line in shown]
        matches = all(re.search(f"^{p}$", result.stdout, re.MULTILINE) for p in patterns)
        return None if matches and result.returncode == 0 else f"{result.stdout}{result.stderr}."

    steps = tutorial_steps()
    assert len(steps) > 15
    for command, shown in steps:
        if ONLY_LOOKS.match(command):
            wait_for(command, lambda c=command, s=shown: mismatch(c, s), lambda wrong: not wrong)
        else:
            assert mismatch(command, shown) is None, command


def test_the_lab_shows_each_reply_and_can_lose_records_on_purpose(sandbox: Sandbox) -> None:
    _, web = start_dev(sandbox)

    def send(acks: str) -> Any:
        return web.post("/api/lab/produce", topic="lab", partition=0, acks=acks, count=2).json

    def await_partition(**expected: Any) -> Any:
        return wait_for(
            f"the partition to have {expected}",
            lambda: web.get("/api/partition?topic=lab&partition=0"),
            lambda partition: expected.items() <= partition.items(),
        )

    def give(action: str, *brokers: int) -> None:
        for broker in brokers:
            assert web.post("/api/lab/fault", broker=broker, action=action).status == 200

    assert web.post("/api/lab/topic", topic="lab").status == 200
    await_partition(high_watermark=0)
    assert (send("all")["outcome"], send("1")["offset"]) == ("acknowledged", 2)
    assert send("0")["outcome"] == "sent"
    await_partition(high_watermark=6)

    give("kill", 2, 3)
    await_partition(state="under_min_isr")
    assert send("all")["error"] == "NOT_ENOUGH_REPLICAS"
    assert web.post("/api/lab/settings", topic="lab", min_isr=1, unclean_election=True).json == {}
    await_partition(min_isr=1, unclean_election=True)
    assert send("all")["offset"] == 6

    give("kill", 1)
    await_partition(stale=True)
    give("restart", 2)
    events = await_partition(leader=2, high_watermark=6)["events"]
    assert (events[0]["cause"], events[0]["severity"]) == ("unclean_election", "critical")


def test_the_lab_refuses_forms_and_nonsense(sandbox: Sandbox) -> None:
    _, web = start_dev(sandbox)
    kill = json.dumps({"broker": 1, "action": "kill"})

    assert web.request("/api/lab/fault", "POST", {"Content-Type": "text/plain"}, kill).status == 403
    foreign = {"Content-Type": "application/json", "Origin": "http://evil.example"}
    assert web.request("/api/lab/fault", "POST", foreign, kill).status == 403
    assert "no node 7" in web.post("/api/lab/fault", broker=7, action="kill").text
    assert "whole number" in web.post("/api/lab/fault", broker=2**32 + 1, action="kill").text
    assert "not an action" in web.post("/api/lab/fault", broker=1, action="melt").text
    assert {broker["process"] for broker in web.get("/api/lab")["brokers"]} == {"running"}

    elsewhere = run([PACELINE, "dev", "kill", 1, "--data-dir", sandbox.directory])
    assert (elsewhere.returncode, "is not running in" in elsewhere.stderr) == (1, True)


def test_a_node_can_log_in_json(sandbox: Sandbox) -> None:
    listener = f"listeners=PLAINTEXT://127.0.0.1:{sandbox.ports.take()}"
    command = ["env", "-C", sandbox.directory, PACELINE, "serve", "--json", "--override", listener]
    node = sandbox.spawn("node", command)

    log = wait_for("a line of its log", node.log, lambda text: "\n" in text)

    assert set(json.loads(log.partition("\n")[0])) == {"time", "level", "node", "message"}
