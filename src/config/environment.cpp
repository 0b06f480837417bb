#include "config/environment.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

constexpr std::string_view kafka_prefix = "KAFKA_";
constexpr std::string_view own_prefix = "PACELINE_";

constexpr std::string_view other_programs_variables[] = {
    // Those that Kafka's image leaves out.
    "KAFKA_GC_LOG_OPTS", "KAFKA_HEAP_OPTS", "KAFKA_JMX_HOSTNAME", "KAFKA_JMX_OPTS",
    "KAFKA_JVM_PERFORMANCE_OPTS", "KAFKA_LOG4J_LOGGERS", "KAFKA_LOG4J_OPTS",
    "KAFKA_LOG4J_ROOT_LOGLEVEL", "KAFKA_OPTS", "KAFKA_TOOLS_LOG4J_LOGLEVEL", "KAFKA_VERSION",
    // Common where Kafka is installed.
    "KAFKA_DEBUG", "KAFKA_HOME", "KAFKA_JMX_PORT",
    // Our tests'.
    "PACELINE_BIN", "PACELINE_EVERY_VERSION", "PACELINE_KEEP_DATA"};

// Kubernetes describes every service of a namespace to every pod in it. One that is called
// kafka-headless gives KAFKA_HEADLESS_SERVICE_HOST, KAFKA_HEADLESS_PORT_9092_TCP and more.
bool describes_a_service(std::string_view variable, std::string_view value) {
  if (variable.ends_with("_SERVICE_HOST") || variable.contains("_SERVICE_PORT")) return true;
  if (variable.ends_with("_PORT")) {
    if (value.starts_with("tcp://") || value.starts_with("udp://") || value.starts_with("sctp://"))
      return true;
  }
  const std::vector<std::string> words = split_list(variable, '_');
  for (std::size_t i = 0; i + 2 < words.size(); ++i) {
    if (words[i] == "PORT" && parse_integer(words[i + 1])) return true;
  }
  return false;
}

// One underscore is a dot, two are an underscore, and three are a dash.
std::string setting_named_by(std::string_view words) {
  std::string name;
  while (!words.empty()) {
    const std::size_t underscores =
        std::min(words.substr(0, 3).find_first_not_of('_'), std::min<std::size_t>(words.size(), 3));
    name += underscores == 0 ? words.front() : "._-"[underscores - 1];
    words.remove_prefix(std::max<std::size_t>(underscores, 1));
  }
  return to_lower(name);
}

// Kafka's image pastes the value into a properties file, so backslashes mean what they do there.
// A bare line end stays in the value, where in that file it would begin another setting.
Result<std::string> as_in_a_file(std::string_view value) {
  std::string line = "value=";
  bool is_escaped = false;
  for (const char c : value) {
    if (c == '\r') continue;
    if (c == '\n' && !is_escaped) {
      line += "\\n";
    } else {
      line += c;
    }
    is_escaped = c == '\\' && !is_escaped;
  }
  const auto parsed = parse_properties(line);
  if (!parsed) return failure("\\u must be followed by four hexadecimal digits");
  return parsed->at("value");
}

struct MergedSettings {
  Properties values;
  Properties variables;  // By setting, for those that a variable gave.
};

Result<> take_variables(const Properties& environment, std::string_view prefix,
                        MergedSettings& merged) {
  for (const auto& [variable, value] : environment) {
    if (!variable.starts_with(prefix) || describes_a_service(variable, value) ||
        std::ranges::count(other_programs_variables, variable) > 0)
      continue;
    const auto plain = prefix == kafka_prefix ? as_in_a_file(value) : std::string{trim(value)};
    if (!plain) return failure("{}: {}", printable(variable), plain.error().message);
    const std::string name = setting_named_by(std::string_view{variable}.substr(prefix.size()));
    merged.values[name] = *plain;
    merged.variables[name] = variable;
  }
  return {};
}

// As Kafka's image does. The default, loopback, could not be reached from outside a container.
void listen_where_advertised(MergedSettings& merged) {
  const std::string* roles = find_in(merged.values, "process.roles");
  if (merged.values.contains("listeners") || !merged.variables.contains("advertised.listeners") ||
      (roles != nullptr && *roles == "controller"))
    return;
  std::vector<std::string> listeners;
  for (const std::string& item : split_list(merged.values.at("advertised.listeners"))) {
    const std::size_t name_end = item.find("://");
    if (name_end == std::string::npos || item.rfind(':') == name_end) return;  // Refused later.
    listeners.push_back(item.substr(0, name_end) + "://0.0.0.0" + item.substr(item.rfind(':')));
  }
  if (!listeners.empty()) merged.values["listeners"] = join(listeners);
}

// Nobody would find the setting in the file. The variable to blame is the one that draws the same
// words by itself.
void name_the_variable(const MergedSettings& merged, std::string& complaint) {
  for (const auto& [name, variable] : merged.variables) {
    const auto alone = sort_settings({{name, merged.values.at(name)}});
    if (alone ? contains(alone->warnings, complaint) : alone.error().message == complaint) {
      complaint = fmt::format("{}: {}", printable(variable), complaint);
      return;
    }
  }
}

}  // namespace

Result<NodeSettings> merge_node_settings(const SettingSources& sources) {
  MergedSettings merged{.values = sources.file};
  TRY(take_variables(sources.environment, kafka_prefix, merged));
  TRY(take_variables(sources.environment, own_prefix, merged));
  for (const auto& [name, value] : sources.overrides) {
    merged.values[name] = value;
    merged.variables.erase(name);
  }
  listen_where_advertised(merged);

  auto node = parse_node_settings(merged.values);
  if (!node) {
    name_the_variable(merged, node.error().message);
    return node;
  }
  for (std::string& warning : node->file.warnings) name_the_variable(merged, warning);
  return node;
}

}  // namespace paceline
