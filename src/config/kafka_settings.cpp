#include "config/kafka_settings.h"

#include "base/ranges.h"
#include "base/text.h"
#include "config/setting.h"

namespace paceline {
namespace {

// An older spelling of a setting in the table. Of two for one setting, the first wins.
struct Alias {
  std::string_view name;
  std::string_view target;
  std::int64_t millis_per_unit = 0;
};
constexpr Alias aliases[] = {
    {"broker.id", "node.id"},
    {"log.dir", "log.dirs"},
    {"log.retention.minutes", "log.retention.ms", 60'000},
    {"log.retention.hours", "log.retention.ms", 3'600'000},
    {"log.roll.hours", "log.roll.ms", 3'600'000},
};

// Starting anyway would give the user less than the file asks for.
struct Lacking {
  std::string_view name;
  std::string_view harmless_value;
  std::string_view feature;
};
constexpr Lacking lacking[] = {

    {"create.topic.policy.class.name", "", "policy plug-ins"},
    {"alter.config.policy.class.name", "", "policy plug-ins"},
    {"config.providers", "", "configuration providers"},
    {"remote.log.storage.system.enable", "false", "tiered storage"},
    {"zookeeper.connect", "", "ZooKeeper mode; use a KRaft file"},
};

// Kafka's settings that change nothing here. One that ends in a dot stands for a whole family.
constexpr std::string_view without_effect =
    "add.partitions.to.txn.,alter.log.dirs.,background.threads,"
    "client.quota.,compression.gzip.level,compression.lz4.level,compression.zstd.level,"
    "connections.max.reauth.ms,controller.performance.,"
    "controller.quorum.append.,controller.quorum.auto.,controller.quorum.election.backoff.,"
    "controller.quorum.fetch.,controller.quorum.request.,controller.quorum.retry.,controller.quota."
    ","
    "controller.socket.,cordoned.log.dirs,delegation.token.,delete.records.,early.start.listeners,"
    "errors.deadletterqueue.,fetch.purgatory.,follower.fetch.,group.,initial.broker.,"
    "inter.broker.protocol.version,internal.metadata.,kafka.metrics.,listener.name.,"
    "log.cleaner.enable,log.cleaner.io.,"
    "log.cleaner.threads,log.dir.failure.,log.flush.scheduler.,log.flush.start.,"
    "log.index.size.max.bytes,log.initial.,log.local.,log.preallocate,log.remote.,log.roll.jitter.,"
    "log.segment.delete.delay.ms,max.connection.,"
    "max.decompressed.message.bytes,metadata.log.max.record.,"
    "metadata.log.max.snapshot.,metadata.log.segment.,metadata.max.,metric.reporters,metrics.,"
    "num.io.threads,num.network.threads,num.recovery.,num.replica.,offsets.,"
    "principal.builder.class,producer.id.expiration.check.,producer.purgatory.,queued.max.,"
    "quota.window.,remote.,replica.fetch.,replica.socket.,"
    "replication.quota.,request.timeout.ms,sasl.,security.providers,server.max.,share.,"
    "socket.connection.,socket.listen.,socket.receive.buffer.bytes,socket.send.buffer.bytes,ssl.,"
    "telemetry.,transaction.abort.timed.out.,transaction.partition.verification.enable,"
    "transaction.state.log.load.,transaction.two.phase.,unclean.leader.election.interval.ms,"
    "unstable.";

bool is_without_effect(std::string_view name) {
  return std::ranges::any_of(split_list(without_effect), [&](const std::string& known) {
    return known.ends_with('.') ? name.starts_with(known) : name == known;
  });
}

Result<std::string> checked(const Setting& setting, std::string_view name, std::string_view value) {
  auto normal = setting.check(value);
  if (!normal) return failure("{} cannot be {}: {}", name, quoted(value), normal.error().message);
  return normal;
}

Result<> apply_alias(const Alias& alias, const std::string& value, Properties& effective) {
  const Setting& target = *find_node_setting(alias.target);
  std::string converted;
  if (alias.millis_per_unit == 0) {
    converted = TRY(checked(target, alias.name, value));
  } else {
    const Setting in_units{.type = SettingType::int32, .minimum = target.minimum};
    const auto units = parse_integer(TRY(checked(in_units, alias.name, value))).value_or(0);
    converted = std::to_string(units < 0 ? -1 : units * alias.millis_per_unit);
  }
  const auto entry = effective.emplace(alias.target, converted).first;
  if (alias.target == "node.id" && entry->second != converted) {
    return failure("node.id is {} but broker.id is {}", entry->second, converted);
  }
  return {};
}

// Such as listener.name.external.ssl.client.auth or listener.name.external.plain.sasl.jaas.config.
bool is_for_one_listener(std::string_view name) {
  return name.starts_with("listener.name.") &&
         std::ranges::any_of(all_settings(), [&](const Setting& setting) {
           return setting.per_listener && name.ends_with(fmt::format(".{}", setting.name));
         });
}

Result<> sort_setting(const std::string& name, const std::string& value, SortedSettings& sorted) {
  const auto* lacked = std::ranges::find(lacking, name, &Lacking::name);
  if (lacked != std::end(lacking) && to_lower(value) != lacked->harmless_value) {
    return failure("{} is set, but Paceline has no {}", name, lacked->feature);
  }
  if (const Setting* setting = find_node_setting(name);
      setting != nullptr && setting->scope == Scope::live) {
    sorted.warnings.push_back(
        fmt::format("{} is ignored in a file, as in Kafka: set it live", name));
  } else if (setting != nullptr) {
    if (name != "authorizer.class.name" || !value.empty())
      sorted.effective[name] = TRY(checked(*setting, name, value));
  } else if (is_for_one_listener(name)) {
    sorted.of_listeners[to_lower(name)] = value;
  } else if (lacked != std::end(lacking) || is_without_effect(name)) {
    sorted.without_effect.push_back(name);
  } else if (const Setting* of_topics = find_topic_setting(name);
             of_topics != nullptr && !of_topics->name.empty()) {
    sorted.warnings.push_back(
        fmt::format("unknown setting {} is ignored: it is a topic's name for {}", quoted(name),
                    of_topics->name));
  } else if (std::ranges::find(aliases, name, &Alias::name) == std::end(aliases)) {
    sorted.warnings.push_back(fmt::format("unknown setting {} is ignored{}", quoted(name),
                                          suggest_name(name, &Setting::name)));
  }
  return {};
}

}  // namespace

Result<SortedSettings> sort_settings(const Properties& given) {
  SortedSettings sorted;
  for (const auto& [name, value] : given) TRY(sort_setting(name, value, sorted));
  for (const Alias& alias : aliases) {
    if (const std::string* value = find_in(given, alias.name)) {
      TRY(apply_alias(alias, *value, sorted.effective));
    }
  }
  return sorted;
}

}  // namespace paceline
