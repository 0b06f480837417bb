"""The same requests go to Paceline and to Apache Kafka. See README.md."""
