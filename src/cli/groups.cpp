#include "cli/groups.h"

#include "base/text.h"
#include "cli/group_deletion.h"
#include "cli/group_description.h"
#include "cli/group_listing.h"
#include "cli/offset_reset.h"

namespace paceline {
namespace {

// The rules that the declarations of the flags cannot express.
Result<> check_combination(const GroupsOptions& options) {
  const auto actions = {options.list, options.describe, options.remove, options.delete_offsets,
                        options.reset_offsets};
  if (std::ranges::count(actions, true) != 1) {
    return failure(
        "give exactly one of --list, --describe, --delete, --delete-offsets and --reset-offsets");
  }
  if (options.delete_offsets && (options.groups.size() != 1 || options.topics.empty())) {
    return failure("--delete-offsets requires one --group, and --topic");
  }
  if (!options.list && options.groups.empty() && !options.all_groups) {
    return failure("give --group or --all-groups");
  }
  if (options.describe && options.states && !options.states->empty()) {
    return failure("--state takes no value with --describe");
  }
  constexpr std::size_t longest_name = INT16_MAX;
  for (const std::string& group : options.groups) {
    if (group.size() > longest_name) return failure("--group {} is too long", quoted(group));
  }
  return {};
}

}  // namespace

Result<> run_command(EpollLoop& loop, const GroupsOptions& options) {
  TRY(check_combination(options));
  BlockingClient client(loop, TRY(load_client_setup(options.bootstrap)));
  GroupAdmin admin(client, from_millis(options.timeout_ms.value_or(30'000)));
  if (options.list) return print_group_list(admin, options);
  if (options.describe) return print_group_descriptions(admin, options);
  if (options.remove) return remove_groups(admin, options);
  if (options.delete_offsets) return remove_group_offsets(admin, options);
  return reset_group_offsets(admin, options);
}

}  // namespace paceline
