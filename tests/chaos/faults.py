"""Each fault is a generator that does harm and undoes it, yielding what it waits for meanwhile."""

import os
import shutil
import signal
import time
from collections.abc import Callable, Iterator
from random import Random

from harness.damage import flip_bit
from harness.node import Node

from .network import CLIENTS, Block
from .scene import Condition, Scene

Steps = Iterator[Condition]
Fault = Callable[[Scene, Random], Steps]

_VOTES_AGAIN = "votes again"


def after(seconds: float) -> Condition:
    end = time.monotonic() + seconds
    return lambda: time.monotonic() >= end


def _a_while(dice: Random) -> Condition:
    """From well under every timeout of the cluster to well over."""
    return after(dice.uniform(0, 0.5) if dice.random() < 0.25 else dice.uniform(1, 5))


def _outage(
    scene: Scene,
    dice: Random,
    node: Node,
    how: signal.Signals,
    meanwhile: Callable[[], None] = lambda: None,
) -> Steps:
    yield lambda: scene.is_free(node)
    with scene.claiming(node):
        scene.note(f"{how.name} to {node}")
        process = node.process
        process.end_with(how)
        yield lambda: not process.is_running()
        status = process.await_exit()
        # A process that has only just been started may not be handling signals yet.
        may_die_of_it = how == signal.SIGKILL or not process.log()
        assert status == 0 or (status == -how and may_die_of_it), (
            f"{node} exited with {status} on {how.name}:\n{process.log()[-3000:]}"
        )
        meanwhile()
        yield _a_while(dice)
        scene.note(f"{node} starts")
        node.launch()


def kill(scene: Scene, dice: Random) -> Steps:
    yield from _outage(scene, dice, scene.some_node(dice), signal.SIGKILL)


def terminate(scene: Scene, dice: Random) -> Steps:
    yield from _outage(scene, dice, scene.some_node(dice), signal.SIGTERM)


def freeze(scene: Scene, dice: Random) -> Steps:
    node = scene.some_node(dice)
    yield lambda: scene.is_free(node)
    with scene.claiming(node):
        scene.note(f"SIGSTOP to {node}")
        node.freeze()
        yield _a_while(dice)
        scene.note(f"SIGCONT to {node}")
        node.thaw()


def _partition(scene: Scene, dice: Random, what: str, blocks: list[Block]) -> Steps:
    scene.note(f"partition: {what}")
    with scene.network.blocking(blocks):
        yield _a_while(dice)
    scene.note(f"healed: {what}")


def _both_ways(one: int, others: list[int]) -> list[Block]:
    return [Block(*pair) for n in others if n != one for pair in ((one, n), (n, one))]


def isolate(scene: Scene, dice: Random) -> Steps:
    """Clients still reach it, so a deposed leader goes on being offered writes."""
    node = scene.some_node(dice)
    blocks = _both_ways(node.id, [*scene.cluster.nodes])
    yield from _partition(scene, dice, f"{node} from all other nodes", blocks)


def cut_link(scene: Scene, dice: Random) -> Steps:
    node = scene.some_node(dice)
    other = dice.choice([n for n in scene.cluster.nodes if n != node.id])
    yield from _partition(scene, dice, f"{node} from node {other}", _both_ways(node.id, [other]))


def one_way(scene: Scene, dice: Random) -> Steps:
    node = scene.some_node(dice)
    others = [n for n in scene.cluster.nodes if n != node.id]
    choices = {
        f"packets from {node}": [Block(node.id, n) for n in others],
        f"packets to {node}": [Block(n, node.id) for n in others],
        f"connections made by {node}": [
            Block(node.id, n, port)
            for n in others
            for port in (scene.cluster[n].port, scene.cluster[n].controller_port)
        ],
    }
    yield from _partition(scene, dice, *dice.choice([*choices.items()]))


def hide_leader(scene: Scene, dice: Random) -> Steps:
    """Its heartbeats still arrive, so the controller sees nothing wrong."""
    leader = scene.some_leader(dice)
    followers = [n for n in scene.cluster.layout.brokers if n != leader.id]
    blocks = [Block(n, leader.id, leader.port) for n in followers]
    yield from _partition(scene, dice, f"{leader} from its followers only", blocks)


def lose_quorum(scene: Scene, dice: Random) -> Steps:
    voters = scene.controllers()
    blocks = [Block(a.id, b.id, b.controller_port) for a in voters for b in voters if a is not b]
    yield from _partition(scene, dice, "every controller from the others", blocks)


def lose_replies(scene: Scene, dice: Random) -> Steps:
    """Writes arrive and their acknowledgements do not."""
    leader = scene.some_leader(dice)
    yield from _partition(
        scene, dice, f"packets from {leader} to clients", [Block(leader.id, CLIENTS)]
    )


def cut_tails(scene: Scene, dice: Random) -> Steps:
    node = scene.some_leader(dice)

    def cut() -> None:
        for directory in sorted(node.data_dir.glob("*-[0-9]")):
            if last := max(directory.glob("*.log"), default=None):
                size = last.stat().st_size
                kept = max(0, size - int(2 ** dice.uniform(0, 16)))
                scene.note(f"{node}: {directory.name}/{last.name} cut from {size} to {kept} bytes")
                os.truncate(last, kept)

    yield from _outage(scene, dice, node, signal.SIGKILL, cut)


def wipe(scene: Scene, dice: Random) -> Steps:
    node = scene.some_node(dice)

    def erase() -> None:
        scene.note(f"{node} is wiped")
        shutil.rmtree(node.data_dir)
        if node.is_controller:
            before = node.log_of_all_lives().count(_VOTES_AGAIN)
            scene.repairs.append(
                (f"{node} to vote", lambda: node.log_of_all_lives().count(_VOTES_AGAIN) > before)
            )

    yield from _outage(scene, dice, node, signal.SIGKILL, erase)


def bit_rot(scene: Scene, dice: Random) -> Steps:
    node, topic = scene.some_leader(dice), dice.choice(scene.topics).name
    brokers = [scene.cluster[n] for n in scene.cluster.layout.brokers]

    def rot() -> None:
        directory = dice.choice(sorted(node.data_dir.glob(f"{topic}-[0-9]")))
        index = int(directory.name[-1])
        file = dice.choice([f for f in node.segment_files(topic, index) if f.stat().st_size])
        position, bit = dice.randrange(file.stat().st_size), dice.randrange(8)
        scene.note(f"{node}: bit {bit} of byte {position} flips in {directory.name}/{file.name}")
        flip_bit(file, position, bit)
        size = len(node.stored_bytes(topic, index))
        scene.repairs.append(
            (
                f"{directory.name} to be repaired on {node}",
                lambda: len({b.stored_bytes(topic, index)[:size] for b in brokers}) == 1,
            )
        )

    yield from _outage(scene, dice, node, dice.choice([signal.SIGTERM, signal.SIGKILL]), rot)


HARMLESS_TO_DATA: list[Fault] = [
    kill,
    terminate,
    freeze,
    isolate,
    cut_link,
    one_way,
    hide_leader,
    lose_quorum,
    lose_replies,
]
DESTRUCTIVE: list[Fault] = [cut_tails, wipe, bit_rot]
