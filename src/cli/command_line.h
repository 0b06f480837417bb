#pragma once

#include <variant>

#include "cli/configs.h"
#include "cli/consume.h"
#include "cli/dev.h"
#include "cli/groups.h"
#include "cli/produce.h"
#include "cli/topics.h"

namespace paceline {

struct HelpText {
  std::string text;
};

struct ServeOptions {
  std::optional<std::string> file;
  std::vector<std::string> overrides;
};

using Invocation = std::variant<HelpText, ServeOptions, DevOptions, TopicsOptions, ConfigsOptions,
                                GroupsOptions, ProduceOptions, ConsumeOptions>;

Result<Invocation> parse_command_line(int argc, const char* const* argv);

}  // namespace paceline
