#include "cli/group_listing.h"

#include "cli/json_output.h"
#include "cli/text_table.h"
#include "platform/terminal.h"
#include "protocol/consumer_messages.h"
#include "protocol/list_groups.h"

namespace paceline {
namespace {

using Spellings = std::vector<std::string>;
using ListedGroups = std::map<std::string, ListGroupsResponse::Group>;

const Spellings group_state_names{
    "PreparingRebalance", "CompletingRebalance", "Stable", "Dead", "Empty",
    "Assigning",          "Reconciling"};
const Spellings group_type_names{"Classic", "Consumer"};

std::optional<std::string> spelling_of(const std::string& word, const Spellings& names) {
  const auto found = std::ranges::find(names, to_lower(word), to_lower);
  return found == names.end() ? std::nullopt : std::optional{*found};
}

Result<Spellings> parse_filter(std::string_view flag, const std::optional<std::string>& list,
                               const Spellings& names) {
  Spellings chosen;
  for (const std::string& word : split_list(list.value_or(""))) {
    const auto name = spelling_of(word, names);
    if (!name) return failure("{} takes {}, not {}", flag, join(names, ", "), quoted(word));
    chosen.push_back(*name);
  }
  return chosen;
}

// Each broker knows only the groups that it coordinates.
Result<ListedGroups> ask_every_broker(GroupAdmin& admin, const ListGroupsRequest& request) {
  BlockingClient& client = admin.client();
  return admin.persist([&](Duration left) -> Result<ListedGroups> {
    ListedGroups groups;
    const MetadataResponse metadata = TRY(client.fetch_brokers());
    for (const auto& broker : metadata.brokers) {
      const auto response =
          TRY(client.ask_broker(broker.id, request, std::min(left, GroupAdmin::longest_attempt)));
      TRY(check_response(response.error));
      for (const auto& group : response.groups) {
        const bool of_consumers =
            group.protocol_type.empty() || group.protocol_type == consumer_protocol_type;
        if (of_consumers) groups[group.id] = group;
      }
    }
    return groups;
  });
}

}  // namespace

Result<> print_group_list(GroupAdmin& admin, const GroupsOptions& options) {
  ListGroupsRequest request;
  request.states = TRY(parse_filter("--state", options.states, group_state_names));
  request.types = TRY(parse_filter("--type", options.types, group_type_names));
  TRY(admin.client().fetch_brokers());
  const ListedGroups groups = TRY(ask_every_broker(admin, request));
  const auto type_of = [](const ListGroupsResponse::Group& group) {
    return spelling_of(group.type, group_type_names).value_or(group.type);
  };
  if (options.json) {
    Json listed = Json::array();
    for (const auto& [id, group] : groups)
      listed.push_back({{"id", id}, {"type", type_of(group)}, {"state", group.state}});
    print_json({{"groups", std::move(listed)}});
    return {};
  }
  if (!options.states && !options.types) {
    for (const auto& [id, group] : groups) write_output(printable(id) + "\n");
    return {};
  }
  TextTable table({{"GROUP", 25},
                   {"TYPE", 20, options.types.has_value()},
                   {"STATE", 20, options.states.has_value()}});
  for (const auto& [id, group] : groups) table.add({id, type_of(group), group.state});
  write_output(table.text());
  return {};
}

Result<std::vector<std::string>> select_groups(GroupAdmin& admin, const GroupsOptions& options) {
  TRY(admin.client().fetch_brokers());
  std::set<std::string> names(options.groups.begin(), options.groups.end());
  if (options.all_groups) {
    const ListedGroups groups = TRY(ask_every_broker(admin, {}));
    for (const auto& [id, group] : groups) names.insert(id);
  }
  return std::vector(names.begin(), names.end());
}

}  // namespace paceline
