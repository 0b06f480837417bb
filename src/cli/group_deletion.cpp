#include "cli/group_deletion.h"

#include "cli/group_listing.h"
#include "cli/json_output.h"
#include "cli/partition_scope.h"
#include "cli/text_table.h"
#include "platform/terminal.h"
#include "protocol/delete_groups.h"
#include "protocol/offset_delete.h"

namespace paceline {

Result<> remove_groups(GroupAdmin& admin, const GroupsOptions& options) {
  const auto groups = TRY(select_groups(admin, options));
  std::vector<std::string> deleted;
  const Result<> outcome = for_each_group(groups, [&](const std::string& group) -> Result<> {
    const auto answer = TRY(admin.ask_about<DeleteGroupsRequest>(group));
    TRY(check_group_response(group, answer.error));
    deleted.push_back(options.json ? group : "'" + printable(group) + "'");
    return {};
  });
  if (options.json) {
    print_json({{"deleted", deleted}});
  } else if (outcome) {
    write_output(fmt::format("Deletion of requested consumer groups ({}) was successful.\n",
                             join(deleted, ", ")));
  } else if (!deleted.empty()) {
    write_output(
        fmt::format("These consumer groups were deleted successfully: {}\n", join(deleted, ", ")));
  }
  return outcome;
}

Result<> remove_group_offsets(GroupAdmin& admin, const GroupsOptions& options) {
  const std::string& group = options.groups.front();
  const NamedPartitions partitions = TRY(resolve_partition_scope(admin.client(), options.topics));
  OffsetDeleteRequest request{.group = group};
  for (const auto& [topic, index] : partitions) {
    entry_for_topic(request.topics, topic).partitions.push_back({index});
  }
  const auto response = TRY(admin.ask(group, request, std::mem_fn(&OffsetDeleteResponse::error)));
  TRY(check_group_response(group, response.error));

  TextTable table({{"TOPIC"}, {"PARTITION", 10}, {"STATUS"}});
  Json results = Json::array();
  Result<> outcome;
  for (const auto& topic : response.topics) {
    for (const auto& [index, error] : topic.partitions) {
      const bool deleted = error == ErrorCode::none;
      table.add(
          {topic.name, std::to_string(index), deleted ? "Successful" : "Error: " + name_of(error)});
      results.push_back({{"topic", topic.name},
                         {"partition", index},
                         {"error", deleted ? Json() : Json(name_of(error))}});
      if (deleted) continue;
      outcome = failure("cannot delete the offsets of group {} in topic {}: {}", quoted(group),
                        quoted(topic.name), name_of(error));
    }
  }
  if (options.json) {
    print_json({{"group", group}, {"partitions", std::move(results)}});
    return outcome;
  }
  if (outcome) {
    write_output(
        fmt::format("Request succeeded for deleting offsets from group {}.\n", printable(group)));
  }
  write_output("\n" + table.text());
  return outcome;
}

}  // namespace paceline
