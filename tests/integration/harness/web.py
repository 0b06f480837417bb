"""A node's HTTP listener."""

import http.client
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from .cluster import Cluster
from .ports import HOST
from .waiting import PATIENCE_SECONDS

_SAMPLE = re.compile(r"paceline_(\w+)\{(.*)\} (\S+)")


@dataclass(frozen=True)
class Reply:
    status: int
    headers: Mapping[str, str]
    text: str

    @property
    def json(self) -> Any:
        return json.loads(self.text)


@dataclass(frozen=True)
class Web:
    port: int

    def request(
        self,
        path: str,
        method: str = "GET",
        headers: Mapping[str, str] | None = None,
        body: str | None = None,
    ) -> Reply:
        connection = http.client.HTTPConnection(HOST, self.port, timeout=PATIENCE_SECONDS)
        try:
            connection.request(method, path, body, headers or {})
            response = connection.getresponse()
            return Reply(response.status, dict(response.headers), response.read().decode())
        finally:
            connection.close()

    def get(self, path: str) -> Any:
        reply = self.request(path)
        assert reply.status == 200, reply
        return reply.json

    def post(self, path: str, **fields: Any) -> Reply:
        return self.request(path, "POST", {"Content-Type": "application/json"}, json.dumps(fields))

    def metric(self, name: str, **labels: str | int) -> float | None:
        """The sum of the samples that have these labels, if there is one."""
        wanted = [f'{label}="{value}"' for label, value in labels.items()]
        values = [
            float(value)
            for found, its_labels, value in _SAMPLE.findall(self.request("/metrics").text)
            if found == name and all(label in its_labels for label in wanted)
        ]
        return sum(values) if values else None


def serve_http(cluster: Cluster) -> dict[int, Web]:
    """Gives every node a listener, for when it next starts."""
    webs = {node: Web(cluster.sandbox.ports.take()) for node in cluster.nodes}
    for node, web in webs.items():
        cluster[node].configure({"http.listener": f":{web.port}"})
    return webs
