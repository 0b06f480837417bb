"""Paceline and Apache Kafka, side by side. See docs/performance.md."""
