# Three nodes, each a broker and a controller. Clients connect to localhost:19092, 29092 or 39092,
# and containers on the same network to node-1:9092. The console is at http://localhost:8080/.

x-node: &node
  build: .
  restart: unless-stopped
  # A broker waits up to 10 s for its leaders to be moved, and up to 45 s for its disks.
  stop_grace_period: 90s
  ulimits:
    nofile: 262144
  healthcheck:
    test: [CMD, paceline, topics, --list, --bootstrap-server, "localhost:9092"]
    interval: 10s

x-settings: &settings
  KAFKA_PROCESS_ROLES: broker,controller
  KAFKA_LISTENERS: INTERNAL://:9092,CONTROLLER://:9093,HOST://:9094
  KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: INTERNAL:PLAINTEXT,CONTROLLER:PLAINTEXT,HOST:PLAINTEXT
  KAFKA_INTER_BROKER_LISTENER_NAME: INTERNAL
  KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
  KAFKA_CONTROLLER_QUORUM_VOTERS: 1@node-1:9093,2@node-2:9093,3@node-3:9093
  KAFKA_LOG_DIRS: /var/lib/paceline
  KAFKA_DEFAULT_REPLICATION_FACTOR: 3
  KAFKA_MIN_INSYNC_REPLICAS: 2
  PACELINE_HTTP_LISTENER: 0.0.0.0:8080

services:
  node-1:
    <<: *node
    environment:
      <<: *settings
      KAFKA_NODE_ID: 1
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://node-1:9092,HOST://localhost:19092
    ports: ["127.0.0.1:19092:9094", "127.0.0.1:8080:8080"]
    volumes: ["data-1:/var/lib/paceline"]

  node-2:
    <<: *node
    environment:
      <<: *settings
      KAFKA_NODE_ID: 2
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://node-2:9092,HOST://localhost:29092
    ports: ["127.0.0.1:29092:9094"]
    volumes: ["data-2:/var/lib/paceline"]

  node-3:
    <<: *node
    environment:
      <<: *settings
      KAFKA_NODE_ID: 3
      KAFKA_ADVERTISED_LISTENERS: INTERNAL://node-3:9092,HOST://localhost:39092
    ports: ["127.0.0.1:39092:9094"]
    volumes: ["data-3:/var/lib/paceline"]

volumes:
  data-1:
  data-2:
  data-3:
