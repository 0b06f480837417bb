"""Command-line tools: Paceline's own, and the Kafka scripts whose flags they take."""

import re
import subprocess
from dataclasses import dataclass

from .clients import JVM
from .paths import PACELINE
from .process import Command, output_of, run


@dataclass(frozen=True)
class Tool:
    program: Command

    def succeed(self, bootstrap: str, flags: str, stdin: str = "") -> str:
        return output_of(self._command(bootstrap, flags), stdin)

    def attempt(self, bootstrap: str, flags: str) -> subprocess.CompletedProcess[str]:
        return run(self._command(bootstrap, flags))

    def _command(self, bootstrap: str, flags: str) -> Command:
        return [*self.program, "--bootstrap-server", bootstrap, *flags.split()]


TOPICS = Tool([PACELINE, "topics"])
CONFIGS = Tool([PACELINE, "configs"])
PRODUCE = Tool([PACELINE, "produce"])
CONSUME = Tool([PACELINE, "consume"])
KAFKA_TOPICS = Tool([*JVM, "org.apache.kafka.tools.TopicCommand"])
KAFKA_CONFIGS = Tool([*JVM, "org.apache.kafka.tools.ConfigCommand"])


def labelled_rows(output: str) -> list[dict[str, str]]:
    """Parses lines of `Label: value` pairs, as `topics --describe` prints them."""
    pair = re.compile(r"(\w+): ?(?!\w+:)(\S*)")
    return [dict(pair.findall(line)) for line in output.splitlines() if line.strip()]
