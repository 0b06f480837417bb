// The commands that stand in for Kafka's own tools.

#include "cli/acls.h"
#include "cli/commands.h"
#include "cli/configs.h"
#include "cli/consume.h"
#include "cli/groups.h"
#include "cli/produce.h"
#include "cli/topics.h"

namespace paceline {
namespace {

void declare_topics(const Declarer& program) {
  const Declarer add =
      program.command("topics", "Create, list, describe, grow and delete topics",
                      "--bootstrap-server localhost:9092 --create --topic orders --partitions 6");
  auto& options = add.runs<TopicsOptions>();
  add.bootstrap_server(options.bootstrap);
  const auto create = add.flag("--create", options.create, "Create a topic");
  const auto list = add.flag("--list", options.list, "List topics");
  const auto describe = add.flag("--describe", options.describe, "Show leaders, replicas and ISRs");
  const auto alter = add.flag("--alter", options.alter, "Add partitions");
  const auto remove = add.flag("--delete", options.remove, "Delete topics");
  add.text("--topic", "NAME", options.topic, "A topic; except with --create, also a pattern");
  add.text("--topic-id", "ID", options.topic_id, "A topic, by its id").needs(describe);
  add.number("--partitions", options.partitions, 1, "The partition count, for create and alter");
  add.number<std::int16_t>("--replication-factor", options.replication_factor, 1,
                           "Replicas of each partition")
      .needs(create);
  add.text("--replica-assignment", "1:2,2:3", options.replica_assignment,
           "The brokers of every partition, preferred leader first");
  add.repeated("--config", "KEY=VALUE", options.configs, "A setting of the new topic")
      .needs(create);
  add.flag("--if-not-exists", options.if_not_exists, "Succeed if the topic exists already")
      .needs(create);
  add.flag("--if-exists", options.if_exists, "Succeed if the topic does not exist")
      .excludes({create, list});
  add.flag("--exclude-internal", options.exclude_internal, "Leave out internal topics")
      .excludes({create, alter, remove});

  DescribeFilters& only = options.filters;
  add.flag("--under-replicated-partitions", only.under_replicated,
           "Only partitions with a replica outside the ISR")
      .needs(describe);
  add.flag("--under-min-isr-partitions", only.under_min_isr,
           "Only partitions whose ISR is below min.insync.replicas")
      .needs(describe);
  add.flag("--at-min-isr-partitions", only.at_min_isr,
           "Only partitions whose ISR is at min.insync.replicas")
      .needs(describe);
  add.flag("--unavailable-partitions", only.unavailable, "Only partitions without a live leader")
      .needs(describe);
  add.flag("--topics-with-overrides", only.with_overrides,
           "Only topics with a setting that is not the default")
      .needs(describe);
  add.json(options.json);
}

void declare_configs(const Declarer& program) {
  const Declarer add = program.command("configs", "Show and change settings, users and quotas",
                                       "--bootstrap-server localhost:9092 --alter --topic orders "
                                       "--add-config min.insync.replicas=2");
  auto& options = add.runs<ConfigsOptions>();
  add.bootstrap_server(options.bootstrap);
  const auto describe =
      add.flag("--describe", options.describe, "Show the settings that were changed");
  const auto alter = add.flag("--alter", options.alter, "Change settings");
  add.flag("--all", options.all, "Show every setting").needs(describe);
  add.repeated("--add-config", "K=V,K=[A,B]", options.additions, "Settings to set").needs(alter);
  add.repeated("--delete-config", "K,K", options.deletions, "Settings to reset").needs(alter);
  add.repeated("--entity-type", "TYPE", options.entity_types,
               "topics, brokers, users or clients; the last two can be combined");
  add.each(
      "--entity-name", "NAME",
      [&options](const std::string& name) { options.entity_names.emplace_back(name); },
      "A topic, a broker's id, a user or a client id");
  add.each(
      "--entity-default", [&options] { options.entity_names.emplace_back(); },
      "The defaults of all brokers, users or clients");
  const auto shorthands = [&](const char* type, const char* by_name, const char* by_default,
                              const char* help) {
    add.each(
        by_name, "NAME",
        [&options, type](const std::string& name) {
          options.named_entities.emplace_back(type, name);
        },
        help);
    add.each(
        by_default, [&options, type] { options.named_entities.emplace_back(type, std::nullopt); },
        "Likewise, with --entity-default");
  };
  shorthands("users", "--user", "--user-defaults",
             "Short for --entity-type users --entity-name NAME");
  shorthands("clients", "--client", "--client-defaults",
             "Short for --entity-type clients --entity-name NAME");
  add.text("--topic", "NAME", options.topic, "Short for --entity-type topics --entity-name NAME");
  add.text("--broker", "ID", options.broker, "Short for --entity-type brokers --entity-name ID");
  add.flag("--broker-defaults", options.broker_defaults,
           "Short for --entity-type brokers --entity-default");
  add.json(options.json);
}

void declare_acls(const Declarer& program) {
  const Declarer add = program.command("acls", "List, add and remove ACLs",
                                       "--bootstrap-server localhost:9092 --add --allow-principal "
                                       "User:alice --producer --topic orders");
  auto& options = add.runs<AclsOptions>();
  add.bootstrap_server(options.bootstrap);
  add.json(options.json);
  const auto list = add.flag("--list", options.list, "List the ACLs of these resources, or of all");
  const auto remove = add.flag("--remove", options.remove,
                               "Remove these ACLs, or without principals all of these resources'")
                          .excludes({list});
  add.flag("--add", options.add, "Add ACLs").excludes({list, remove});
  add.flag("--force", options.force, "Without it, --remove only shows what matches");
  add.repeated("--topic", "NAME", options.topics, "A topic, or * for all");
  add.repeated("--group", "NAME", options.groups, "A group, or * for all");
  add.repeated("--transactional-id", "NAME", options.transactional_ids,
               "A transactional id, or * for all");
  add.flag("--cluster", options.cluster, "The cluster");
  add.text("--resource-pattern-type", "TYPE", options.pattern,
           "literal (default) or prefixed; to list or remove, also any or match");
  add.repeated("--principal", "User:NAME", options.principals, "List only this principal's")
      .needs(list);
  const auto allow = add.repeated("--allow-principal", "User:NAME", options.allowed_principals,
                                  "Whom to allow; User:* is everybody")
                         .excludes({list});
  const auto deny =
      add.repeated("--deny-principal", "User:NAME", options.denied_principals, "Whom to deny")
          .excludes({list});
  add.repeated("--allow-host", "ADDRESS", options.allowed_hosts, "From this IP address only")
      .needs(allow);
  add.repeated("--deny-host", "ADDRESS", options.denied_hosts, "From this IP address only")
      .needs(deny);
  const auto operation = add.repeated("--operation", "NAME", options.operations,
                                      "Read, Write, Describe and so on (default All)")
                             .excludes({list});
  const auto producer =
      add.flag("--producer", options.producer, "Write, Describe and Create on the topics")
          .excludes({operation, deny, list});
  add.flag("--consumer", options.consumer,
           "Read and Describe on the topics, and Read on the groups")
      .excludes({operation, deny, list});
  add.flag("--idempotent", options.idempotent, "Also IdempotentWrite on the cluster")
      .needs(producer);
}

void declare_reset(const Declarer& add, Option action, Option topic, Option json,
                   ResetOptions& reset) {
  const auto dry_run =
      add.flag("--dry-run", reset.dry_run, "Only show the new offsets (the default)");
  const auto flags = {
      dry_run,
      add.flag("--execute", reset.execute, "Commit the new offsets").excludes({dry_run}),
      add.flag("--export", reset.export_csv, "Print the new offsets as CSV").excludes({json}),
      add.flag("--all-topics", reset.all_topics, "Every partition with a committed offset")
          .excludes({topic}),
      add.flag("--to-earliest", reset.to_earliest, "To the oldest record"),
      add.flag("--to-latest", reset.to_latest, "To the end"),
      add.flag("--to-current", reset.to_current, "To the committed offset, or else the end"),
      add.number<std::int64_t>("--to-offset", reset.to_offset, INT64_MIN, "To this offset"),
      add.number<std::int64_t>("--shift-by", reset.shift_by, INT64_MIN,
                               "Forward, or back if negative"),
      add.text("--to-datetime", "TIME", reset.to_datetime,
               "To a time, such as 2025-01-31T23:59:00.000 (UTC)"),
      add.text("--by-duration", "DURATION", reset.by_duration, "To a time ago, such as PT1H30M"),
      add.text("--from-file", "FILE", reset.from_file, "To the offsets that --export printed")};
  for (const Option flag : flags) flag.needs(action);
}

void declare_groups(const Declarer& program) {
  const Declarer add = program.command(
      "groups", "List, describe and delete consumer groups, and reset their offsets",
      "--bootstrap-server localhost:9092 --describe --group billing");
  auto& options = add.runs<GroupsOptions>();
  add.bootstrap_server(options.bootstrap);
  const auto list = add.flag("--list", options.list, "List groups");
  const auto describe =
      add.flag("--describe", options.describe, "Show offsets and lag, members or state");
  const auto remove = add.flag("--delete", options.remove, "Delete groups that have no members");
  const auto delete_offsets =
      add.flag("--delete-offsets", options.delete_offsets, "Delete a group's offsets in a topic");
  const auto reset = add.flag("--reset-offsets", options.reset_offsets,
                              "Move the offsets of groups that have no members");
  const auto group = add.repeated("--group", "NAME", options.groups, "A group").excludes({list});
  add.flag("--all-groups", options.all_groups, "Every consumer group")
      .excludes({group, delete_offsets});
  const auto topic =
      add.repeated("--topic", "NAME[:0,1]", options.topics, "A topic, or some of its partitions")
          .excludes({list, describe, remove});
  const auto state = add.text("--state", "[STATES]", options.states,
                              "Show the state; --list can also filter by it, as in stable,empty")
                         .may_lack_value()
                         .excludes({remove, delete_offsets, reset});
  add.text("--type", "[TYPES]", options.types,
           "Show the protocol, or filter by classic or consumer")
      .may_lack_value()
      .needs(list);
  const auto offsets = add.flag("--offsets", options.offsets, "Show offsets and lag (the default)")
                           .needs(describe)
                           .excludes({state});
  add.flag("--members", options.members, "Show members").needs(describe).excludes({state, offsets});
  add.flag("--verbose", options.verbose, "Add epochs and assignments").needs(describe);
  add.number("--timeout", options.timeout_ms, 1,
             "Milliseconds to wait for each answer (default 30000)");
  declare_reset(add, reset, topic, add.json(options.json), options.reset);
}

void declare_produce(const Declarer& program) {
  const Declarer add =
      program.command("produce", "Write each line of standard input as a record",
                      "--bootstrap-server localhost:9092 --topic orders < orders.txt");
  auto& options = add.runs<ProduceOptions>();
  add.bootstrap_server(options.bootstrap);
  add.text("--topic", "NAME", options.topic, "The topic to write to").required();
  const auto shorthand = [&](const char* flag, const char* kind, const char* key,
                             const char* help) {
    const auto store = [&options, key](const std::string& value) {
      options.producer_properties.push_back(fmt::format("{}={}", key, value));
    };
    return add.text(flag, kind, store, help);
  };
  shorthand("--request-required-acks", "ACKS", "acks", "all (default), -1, 1 or 0");
  shorthand("--compression-codec", "[CODEC]", "compression.type",
            "none, gzip, snappy, lz4 or zstd; gzip if given without a value")
      .may_lack_value("gzip");
  shorthand("--batch-size", "BYTES", "batch.size", "The size of a full batch (default 16384)");
  shorthand("--timeout", "MS", "linger.ms", "How long a batch waits to fill (default 0)");
  shorthand("--request-timeout-ms", "MS", "request.timeout.ms", "For one attempt (default 5000)");
  shorthand("--message-send-max-retries", "N", "retries", "Default: until delivery.timeout.ms");
  add.repeated("--command-property,--producer-property", "KEY=VALUE", options.producer_properties,
               "acks, batch.size, compression.type, delivery.timeout.ms (default 15000), "
               "enable.idempotence, linger.ms, request.timeout.ms or retries");
  add.repeated("--reader-property,--property", "KEY=VALUE", options.reader_properties,
               "parse.key, key.separator (default tab), ignore.error or null.marker");
  add.flag("--json", options.json, "At the end, print what was written as JSON");
}

void declare_consume(const Declarer& program) {
  const Declarer add =
      program.command("consume", "Print a topic's records, one to a line",
                      "--bootstrap-server localhost:9092 --topic orders --from-beginning");
  auto& options = add.runs<ConsumeOptions>();
  add.bootstrap_server(options.bootstrap);
  add.text("--topic", "NAME", options.topic, "The topic to read").required();
  const auto from_beginning = add.flag("--from-beginning", options.from_beginning,
                                       "Start at the oldest record, not after the newest");
  const auto partition =
      add.number("--partition", options.partition, 0, "Read only this partition");
  add.text("--group", "NAME", options.group,
           "Share the topic with this group, and resume at its offsets")
      .excludes({partition});
  add.text("--offset", "OFFSET", options.offset, "Start at a number, earliest or latest")
      .needs(partition)
      .excludes({from_beginning});
  add.text(
      "--isolation-level", "LEVEL", options.isolation_level,
      "read_uncommitted (default), or read_committed to leave out open and aborted transactions");
  add.number<std::int64_t>("--max-messages", options.max_messages, 0, "Stop after N records");
  add.number<std::int64_t>("--timeout-ms", options.timeout_ms, 0,
                           "Stop when no record has come for this long");
  const auto json = add.flag("--json", options.json, "Print each record as a line of JSON");
  add.repeated("--formatter-property,--property", "KEY=VALUE", options.formatter_properties,
               "print.timestamp, print.partition, print.offset, print.epoch, print.key, "
               "print.value, key.separator, line.separator or null.literal")
      .excludes({json});
}

}  // namespace

void declare_client_commands(const Declarer& program) {
  declare_topics(program);
  declare_configs(program);
  declare_acls(program);
  declare_groups(program);
  declare_produce(program);
  declare_consume(program);
}

}  // namespace paceline
