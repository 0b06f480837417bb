"""Makes a node run Apache Kafka, from its Maven jars, in Paceline's place."""

from .clients import JVM
from .node import Node
from .process import Command, output_of

_CLUSTER_ID = "ZGlmZmVyZW50aWFsLXRlcw"


def format_for_kafka(node: Node) -> None:
    tool = [*JVM, "kafka.tools.StorageTool"]
    output_of([*tool, "format", "-t", _CLUSTER_ID, "-c", node.properties_file])


def turn_into_kafka(node: Node, java: Command) -> None:
    format_for_kafka(node)
    node.command = [*java, "kafka.Kafka", node.properties_file]
    node.patience *= 4
