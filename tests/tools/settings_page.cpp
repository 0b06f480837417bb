// Prints docs/settings.md from the table of settings.

#include <fmt/core.h>

#include "config/setting.h"

namespace paceline {
namespace {

constexpr std::string_view introduction = R"(# Settings

<!-- Generated from src/config/settings_table.cpp by build/release/paceline-settings-page. -->

`paceline serve FILE` reads a Kafka `server.properties` in KRaft form. The file is parsed as Java
parses it, and may also have CRLF line ends, a byte order mark or trailing blanks.

| The file has | Paceline |
|---|---|
| A setting below, with a bad value | Stops, with one line that names it |
| `broker.id`, `log.dir`, `log.retention.hours`, `log.retention.minutes`, `log.roll.hours` | Takes it as the setting below that it stands for |
| A Kafka setting that changes nothing here, such as a thread count | Lists all of them in one log line |
| A request for security or durability that Paceline lacks: Kerberos or OAuth on a listener, a plug-in class, tiered storage | Stops |
| An unknown name | Warns, and suggests the nearest known name |
)";

constexpr std::string_view topic_introduction = R"(
## Topic settings

These change live, with `paceline configs` or `kafka-configs.sh`. A topic's own value comes first,
then one broker's (`--entity-type brokers --entity-name ID`), then the default for all brokers
(`--entity-type brokers --entity-default`), then the broker's file.

A setting marked † must be the same across the cluster, so it cannot be changed for one broker. If brokers' files disagree, the controller
logs a warning and takes the safest: more replicas, more flushing, no unclean elections. A file that
leaves it out counts as asking for the default.
)";

std::string code(std::string_view text) { return text.empty() ? "" : fmt::format("`{}`", text); }

std::string shown_default(const Setting& setting) {
  return setting.default_value == "9223372036854775807" ? "no limit" : code(setting.default_value);
}

std::string meaning(const Setting& setting) {
  return fmt::format("{}{}{}{}{}", setting.meaning,
                     setting.scope == Scope::file   ? ""
                     : setting.scope == Scope::live ? " It is only set live."
                                                    : " It can be changed live.",
                     setting.fixed ? " Only the default is accepted." : "",
                     setting.agreed ? " †" : "", setting.per_listener ? " ‡" : "");
}

void print_page() {
  fmt::print(
      "{}\n## Node settings\n\nA setting marked ‡ can also be given for one listener, after "
      "`listener.name.NAME.`; see [Security](security.md).\n\n| Name | Default | Meaning "
      "|\n|---|---|---|\n",
      introduction);
  for (const Setting& setting : all_settings()) {
    if (!setting.topic_name.empty()) continue;
    fmt::print("| {} | {} | {} |\n", code(setting.name), shown_default(setting), meaning(setting));
  }
  fmt::print("{}\n| On a topic | On a broker | Default | Meaning |\n|---|---|---|---|\n",
             topic_introduction);
  for (const Setting& setting : all_settings()) {
    if (setting.topic_name.empty() || setting.is_hidden()) continue;
    fmt::print("| {} | {} | {} | {} |\n", code(setting.topic_name), code(setting.name),
               shown_default(setting), meaning(setting));
  }
}

}  // namespace
}  // namespace paceline

int main() { paceline::print_page(); }
