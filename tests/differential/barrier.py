"""Waits until a broker has acted on all that its controller has decided.

Kafka answers an administrative request before that, so the next reply would depend on timing.
"""

import itertools

from harness.admin import TIMEOUT_MS, Resource, only
from harness.errors import Error
from harness.node import Node
from harness.waiting import wait_for_value

_TOPIC = {"resource_type": Resource.TOPIC, "resource_name": "barrier"}
_SETTING = "flush.ms"
_marks = itertools.count(1_000_000)


def create_barrier_topic(node: Node) -> None:
    topic = {"name": _TOPIC["resource_name"], "num_partitions": 1, "replication_factor": 1}
    created = only(node.call("CreateTopics", topics=[topic], timeout_ms=TIMEOUT_MS).topics)
    assert created.error_code == Error.NONE, created


def await_metadata(node: Node) -> None:
    # A broker shows a change before it acts on it, but acts on it before it shows the next.
    for _ in range(2):
        _pass_mark(node, str(next(_marks)))


def _pass_mark(node: Node, mark: str) -> None:
    def shown() -> list[str]:
        asked = {**_TOPIC, "configuration_keys": [_SETTING]}
        result = only(node.call("DescribeConfigs", resources=[asked]).results)
        return [entry.value for entry in result.configs]

    change = {**_TOPIC, "configs": [{"name": _SETTING, "value": mark}]}
    node.call("IncrementalAlterConfigs", resources=[change])
    wait_for_value("the barrier's mark", shown, [mark])
