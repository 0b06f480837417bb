// The only file that includes CLI11, which is slow to compile.

#include "cli/command_line.h"

#include <CLI/CLI.hpp>

#include "base/callback.h"
#include "base/text.h"

namespace paceline {
namespace {

// CLI11 alone would read 010 as octal.
CLI::Validator whole_number(std::int64_t lowest, std::int64_t highest) {
  return {[=](std::string& text) -> std::string {
            const auto value = parse_integer(text);
            if (!value || *value < lowest || *value > highest) {
              return fmt::format("{} is not a number from {} to {}", quoted(text), lowest, highest);
            }
            text = std::to_string(*value);
            return {};
          },
          ""};
}

// Declares one subcommand's options.
class Declarer {
 public:
  Declarer(CLI::App& program, const char* name, const char* summary, const char* example)
      : app_(program.add_subcommand(name, summary)) {
    app_->footer(fmt::format("Example:\n  paceline {} {}", name, example));
  }

  CLI::App* app() const { return app_; }

  CLI::Option* flag(const char* name, bool& target, const char* help) const {
    return app_->add_flag(name, target, std::string{help})->disable_flag_override();
  }

  CLI::Option* text(const char* name, const char* kind, Callback<const std::string&> store,
                    const char* help) const {
    auto shared = std::make_shared<decltype(store)>(std::move(store));
    const auto on_value = [shared](const std::string& value) { (*shared)(value); };
    return app_->add_option_function<std::string>(name, on_value, help)->type_name(kind);
  }

  template <typename Target>
    requires std::assignable_from<Target&, std::string>
  CLI::Option* text(const char* name, const char* kind, Target& target, const char* help) const {
    return text(name, kind, [&target](const std::string& value) { target = value; }, help);
  }

  template <typename Number>
  CLI::Option* number(const char* name, std::optional<Number>& target, Number lowest,
                      const char* help, Number highest = std::numeric_limits<Number>::max()) const {
    const auto store = [&target](const std::string& value) {
      target = static_cast<Number>(*parse_integer(value));
    };
    return text(name, "N", store, help)->transform(whole_number(lowest, highest));
  }

  CLI::Option* repeated(const char* name, const char* kind, std::vector<std::string>& target,
                        const char* help) const {
    return app_->add_option(name, target, help)->type_name(kind)->allow_extra_args(false);
  }

  void bootstrap_server(std::string& target) const {
    text("--bootstrap-server", "HOST:PORT", target, "Any of the brokers, separated by commas")
        ->required();
  }

 private:
  CLI::App* app_;
};

CLI::App* declare(CLI::App& program, ServeOptions& options) {
  const Declarer add(program, "serve", "Run one node: a broker, a controller or both",
                     "server.properties --override node.id=2");
  add.text("FILE", "", options.file,
           "A Kafka server.properties file; without one, a one-node cluster on 127.0.0.1:9092");
  add.repeated("--override", "KEY=VALUE", options.overrides, "Replace a setting of the file");
  return add.app();
}

CLI::App* declare(CLI::App& program, DevOptions& options) {
  const Declarer add(program, "dev", "Run a local cluster until Ctrl-C", "--brokers 3 --port 9092");
  add.number("--brokers", options.brokers, 1, "How many brokers (default 3)", most_dev_brokers);
  add.number("--port", options.port, 1,
             "The first broker's port (default 9092); the other nodes take the next ones", 65535);
  add.text("--data-dir", "DIR", options.data_dir,
           "For data, settings and logs, kept between runs (default ./paceline-data)");
  add.repeated("--override", "KEY=VALUE", options.overrides, "A setting for every node");
  return add.app();
}

CLI::App* declare(CLI::App& program, TopicsOptions& options) {
  const Declarer add(program, "topics", "Create, list, describe, grow and delete topics",
                     "--bootstrap-server localhost:9092 --create --topic orders --partitions 6");
  add.bootstrap_server(options.bootstrap);
  auto* create = add.flag("--create", options.create, "Create a topic");
  auto* list = add.flag("--list", options.list, "List topics");
  auto* describe = add.flag("--describe", options.describe, "Show leaders, replicas and ISRs");
  auto* alter = add.flag("--alter", options.alter, "Add partitions");
  auto* remove = add.flag("--delete", options.remove, "Delete topics");
  add.text("--topic", "NAME", options.topic, "A topic; except with --create, also a pattern");
  add.text("--topic-id", "ID", options.topic_id, "A topic, by its id")->needs(describe);
  add.number("--partitions", options.partitions, 1, "The partition count, for create and alter");
  add.number<std::int16_t>("--replication-factor", options.replication_factor, 1,
                           "Replicas of each partition")
      ->needs(create);
  add.text("--replica-assignment", "1:2,2:3", options.replica_assignment,
           "The brokers of every partition, preferred leader first");
  add.repeated("--config", "KEY=VALUE", options.configs, "A setting of the new topic")
      ->needs(create);
  add.flag("--if-not-exists", options.if_not_exists, "Succeed if the topic exists already")
      ->needs(create);
  add.flag("--if-exists", options.if_exists, "Succeed if the topic does not exist")
      ->excludes(create, list);
  add.flag("--exclude-internal", options.exclude_internal, "Leave out internal topics")
      ->excludes(create, alter, remove);

  DescribeFilters& only = options.filters;
  add.flag("--under-replicated-partitions", only.under_replicated,
           "Only partitions with a replica outside the ISR")
      ->needs(describe);
  add.flag("--under-min-isr-partitions", only.under_min_isr,
           "Only partitions whose ISR is below min.insync.replicas")
      ->needs(describe);
  add.flag("--at-min-isr-partitions", only.at_min_isr,
           "Only partitions whose ISR is at min.insync.replicas")
      ->needs(describe);
  add.flag("--unavailable-partitions", only.unavailable, "Only partitions without a live leader")
      ->needs(describe);
  add.flag("--topics-with-overrides", only.with_overrides,
           "Only topics with a setting that is not the default")
      ->needs(describe);
  return add.app();
}

CLI::App* declare(CLI::App& program, ConfigsOptions& options) {
  const Declarer add(program, "configs", "Show and change the settings of topics and brokers",
                     "--bootstrap-server localhost:9092 --alter --topic orders "
                     "--add-config min.insync.replicas=2");
  add.bootstrap_server(options.bootstrap);
  auto* describe = add.flag("--describe", options.describe, "Show the settings that were changed");
  auto* alter = add.flag("--alter", options.alter, "Change settings");
  add.flag("--all", options.all, "Show every setting")->needs(describe);
  add.repeated("--add-config", "K=V,K=[A,B]", options.additions, "Settings to set")->needs(alter);
  add.repeated("--delete-config", "K,K", options.deletions, "Settings to reset")->needs(alter);
  add.text("--entity-type", "TYPE", options.entity_type, "topics or brokers");
  add.text("--entity-name", "NAME", options.entity_name, "A topic's name or a broker's id");
  add.flag("--entity-default", options.entity_default, "The defaults of all brokers");
  add.text("--topic", "NAME", options.topic, "Short for --entity-type topics --entity-name NAME");
  add.text("--broker", "ID", options.broker, "Short for --entity-type brokers --entity-name ID");
  add.flag("--broker-defaults", options.broker_defaults,
           "Short for --entity-type brokers --entity-default");
  return add.app();
}

void declare_reset(const Declarer& add, CLI::Option* action, CLI::Option* topic,
                   ResetOptions& reset) {
  auto* dry_run = add.flag("--dry-run", reset.dry_run, "Only show the new offsets (the default)");
  const auto flags = {
      dry_run,
      add.flag("--execute", reset.execute, "Commit the new offsets")->excludes(dry_run),
      add.flag("--export", reset.export_csv, "Print the new offsets as CSV"),
      add.flag("--all-topics", reset.all_topics, "Every partition with a committed offset")
          ->excludes(topic),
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
  for (CLI::Option* flag : flags) flag->needs(action);
}

CLI::App* declare(CLI::App& program, GroupsOptions& options) {
  const Declarer add(program, "groups",
                     "List, describe and delete consumer groups, and reset their offsets",
                     "--bootstrap-server localhost:9092 --describe --group billing");
  add.bootstrap_server(options.bootstrap);
  auto* list = add.flag("--list", options.list, "List groups");
  auto* describe =
      add.flag("--describe", options.describe, "Show offsets and lag, members or state");
  auto* remove = add.flag("--delete", options.remove, "Delete groups that have no members");
  auto* delete_offsets =
      add.flag("--delete-offsets", options.delete_offsets, "Delete a group's offsets in a topic");
  auto* reset = add.flag("--reset-offsets", options.reset_offsets,
                         "Move the offsets of groups that have no members");
  auto* group = add.repeated("--group", "NAME", options.groups, "A group")->excludes(list);
  add.flag("--all-groups", options.all_groups, "Every consumer group")
      ->excludes(group, delete_offsets);
  auto* topic =
      add.repeated("--topic", "NAME[:0,1]", options.topics, "A topic, or some of its partitions")
          ->excludes(list, describe, remove);
  auto* state = add.text("--state", "[STATES]", options.states,
                         "Show the state; --list can also filter by it, as in stable,empty")
                    ->expected(0, 1)
                    ->excludes(remove, delete_offsets, reset);
  add.text("--type", "[TYPES]", options.types,
           "Show the protocol, or filter by classic or consumer")
      ->expected(0, 1)
      ->needs(list);
  auto* offsets = add.flag("--offsets", options.offsets, "Show offsets and lag (the default)")
                      ->needs(describe)
                      ->excludes(state);
  add.flag("--members", options.members, "Show members")->needs(describe)->excludes(state, offsets);
  add.flag("--verbose", options.verbose, "Add epochs and assignments")->needs(describe);
  add.number("--timeout", options.timeout_ms, 1,
             "Milliseconds to wait for each answer (default 30000)");
  declare_reset(add, reset, topic, options.reset);
  return add.app();
}

CLI::App* declare(CLI::App& program, ProduceOptions& options) {
  const Declarer add(program, "produce", "Write each line of standard input as a record",
                     "--bootstrap-server localhost:9092 --topic orders < orders.txt");
  add.bootstrap_server(options.bootstrap);
  add.text("--topic", "NAME", options.topic, "The topic to write to")->required();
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
      ->expected(0, 1)
      ->default_str("gzip");
  shorthand("--batch-size", "BYTES", "batch.size", "The size of a full batch (default 16384)");
  shorthand("--timeout", "MS", "linger.ms", "How long a batch waits to fill (default 0)");
  shorthand("--request-timeout-ms", "MS", "request.timeout.ms", "For one attempt (default 5000)");
  shorthand("--message-send-max-retries", "N", "retries", "Default: until delivery.timeout.ms");
  add.app()
      ->add_option_function<std::vector<std::string>>(
          "--command-property,--producer-property",
          [&options](const std::vector<std::string>& values) {
            std::ranges::copy(values, std::back_inserter(options.producer_properties));
          },
          "acks, batch.size, compression.type, delivery.timeout.ms (default 15000), "
          "enable.idempotence, linger.ms, request.timeout.ms or retries")
      ->type_name("KEY=VALUE")
      ->allow_extra_args(false);
  add.repeated("--reader-property,--property", "KEY=VALUE", options.reader_properties,
               "parse.key, key.separator (default tab), ignore.error or null.marker");
  return add.app();
}

CLI::App* declare(CLI::App& program, ConsumeOptions& options) {
  const Declarer add(program, "consume", "Print a topic's records, one to a line",
                     "--bootstrap-server localhost:9092 --topic orders --from-beginning");
  add.bootstrap_server(options.bootstrap);
  add.text("--topic", "NAME", options.topic, "The topic to read")->required();
  auto* from_beginning = add.flag("--from-beginning", options.from_beginning,
                                  "Start at the oldest record, not after the newest");
  auto* partition = add.number("--partition", options.partition, 0, "Read only this partition");
  add.text("--group", "NAME", options.group,
           "Share the topic with this group, and resume at its offsets")
      ->excludes(partition);
  add.text("--offset", "OFFSET", options.offset, "Start at a number, earliest or latest")
      ->needs(partition)
      ->excludes(from_beginning);
  add.number<std::int64_t>("--max-messages", options.max_messages, 0, "Stop after N records");
  add.number<std::int64_t>("--timeout-ms", options.timeout_ms, 0,
                           "Stop when no record has come for this long");
  add.repeated("--formatter-property,--property", "KEY=VALUE", options.formatter_properties,
               "print.timestamp, print.partition, print.offset, print.epoch, print.key, "
               "print.value, key.separator, line.separator or null.literal");
  return add.app();
}

// Makes `options` the invocation if the command line names its subcommand.
template <typename Options>
void offer(CLI::App& program, Invocation& chosen) {
  const auto options = std::make_shared<Options>();
  declare(program, *options)->callback([options, &chosen] { chosen = *options; });
}

}  // namespace

Result<Invocation> parse_command_line(int argc, const char* const* argv) {
  CLI::App program("Paceline, a Kafka-compatible broker", "paceline");
  program.set_version_flag("--version", "paceline " PACELINE_VERSION, "Print the version and exit");
  program.require_subcommand(0, 1);
  program.get_formatter()->column_width(36);

  Invocation chosen;
  offer<ServeOptions>(program, chosen);
  offer<DevOptions>(program, chosen);
  offer<TopicsOptions>(program, chosen);
  offer<ConfigsOptions>(program, chosen);
  offer<GroupsOptions>(program, chosen);
  offer<ProduceOptions>(program, chosen);
  offer<ConsumeOptions>(program, chosen);
  program.footer("`paceline SUBCOMMAND --help` lists a subcommand's options.");

  try {
    program.parse(argc, argv);
  } catch (const CLI::CallForHelp&) {
    return HelpText{program.help()};
  } catch (const CLI::CallForVersion& version) {
    return HelpText{fmt::format("{}\n", version.what())};
  } catch (const CLI::ParseError& error) {
    const auto named = program.get_subcommands();
    const std::string command = named.empty() ? "" : named.front()->get_name() + " ";
    // CLI11 would first complain of a missing option, which may be just this one misspelt.
    const auto unknown = program.remaining(/*recurse=*/true);
    return failure("{} (see paceline {}--help)",
                   unknown.empty() ? error.what() : quoted(unknown.front()) + " is not supported",
                   command);
  }
  if (program.get_subcommands().empty()) {
    return failure(
        "name a subcommand: serve, dev, topics, configs, groups, produce or consume (see "
        "paceline --help)");
  }
  return chosen;
}

}  // namespace paceline
