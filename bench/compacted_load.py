"""A trickle of writes over the same keys, which keeps every broker's compaction at work."""

import time

from harness.admin import Config
from harness.cluster import Cluster
from harness.process import output_of
from harness.topic import create_topic

_KEYS = 300
_SECONDS_PER_ROUND = 1
_EAGER: Config = {"cleanup.policy": "compact", "max.compaction.lag.ms": 1000}


class CompactedLoad:
    def __init__(self, cluster: Cluster) -> None:
        self.topic = create_topic(cluster, partitions=6, replication_factor=3, config=_EAGER)
        self._rounds = 0

    def write_until(self, deadline: float) -> None:
        while time.monotonic() < deadline:
            self._rounds += 1
            lines = "".join(f"{key}:{self._rounds}\n" for key in range(_KEYS))
            self._kcat("-P", "-X", "enable.idempotence=true", stdin=lines)
            time.sleep(_SECONDS_PER_ROUND)

    def read_back(self) -> None:
        """Compaction must have taken most of the records, and never a key's last."""
        records = self._kcat("-C", "-e", "-X", "check.crcs=true").split()
        written = self._rounds * _KEYS
        assert len(records) < written / 2, f"compaction has left {len(records)} of {written}"
        last_values = dict(record.split(":") for record in records)
        assert last_values == {str(key): str(self._rounds) for key in range(_KEYS)}, last_values

    def _kcat(self, *flags: str, stdin: str = "") -> str:
        target = ["-b", self.topic.cluster.bootstrap, "-t", self.topic.name, "-K", ":"]
        return output_of(["kcat", *target, *flags], stdin)
