# Member.java sets the three member.* properties from its arguments.
spring:
  main:
    banner-mode: "off"
  kafka:
    bootstrap-servers: ${member.bootstrap}
    template:
      default-topic: ${member.topic}
    producer:
      acks: all
      properties:
        enable.idempotence: true
    consumer:
      group-id: ${member.group}
      auto-offset-reset: earliest
      heartbeat-interval: 200ms
