#include "cli/partition_scope.h"

#include "base/text.h"

namespace paceline {

Result<NamedPartitions> resolve_partition_scope(BlockingClient& client,
                                                const std::vector<std::string>& arguments) {
  NamedPartitions partitions;
  for (const std::string& argument : arguments) {
    const std::size_t colon = argument.find(':');
    const std::string name = argument.substr(0, colon);
    const std::int64_t count =
        std::ssize(TRY(client.await_topic(name, /*auto_create=*/false)).partitions);
    if (colon == std::string::npos) {
      for (std::int32_t index = 0; index < count; ++index) partitions.insert({name, index});
      continue;
    }
    const auto malformed = failure("--topic {} is not like orders:0,1", quoted(argument));
    const auto words = split_list(std::string_view{argument}.substr(colon + 1));
    if (std::ssize(words) != std::ranges::count(argument, ',') + 1) return malformed;
    for (const std::string& word : words) {
      const auto index = parse_integer(word);
      if (!index || *index < 0) return malformed;
      if (*index >= count) return failure("topic {} has no partition {}", quoted(name), *index);
      partitions.insert({name, static_cast<std::int32_t>(*index)});
    }
  }
  return partitions;
}

}  // namespace paceline
