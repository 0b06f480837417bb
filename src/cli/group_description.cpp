#include "cli/group_description.h"

#include "cli/group_facts.h"
#include "cli/group_listing.h"
#include "cli/log_offsets.h"
#include "cli/text_table.h"
#include "client/consumer.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

// For an optional or a pointer.
template <typename Maybe>
std::string cell_of(const Maybe& value) {
  return value ? fmt::format("{}", *value) : "";
}

// Such as "orders:0,1;refunds:2".
std::string assignment_cell(const NamedPartitions& partitions) {
  std::map<std::string, std::vector<std::int32_t>> by_topic;
  for (const auto& [topic, index] : partitions) by_topic[topic].push_back(index);
  std::vector<std::string> pieces;
  pieces.reserve(by_topic.size());
  for (const auto& [topic, indexes] : by_topic) pieces.push_back(topic + ":" + join(indexes));
  return join(pieces, ";");
}

Result<TextTable> offsets_table(GroupAdmin& admin, const GroupFacts& group, bool verbose) {
  struct Row {
    std::optional<Offset> offset;
    std::optional<LeaderEpoch> epoch;
    const GroupFacts::Member* owner = nullptr;
  };
  std::map<NamedPartition, Row> rows;
  const OffsetFetchResponse committed = TRY(admin.fetch_committed(group.id));
  for (const auto& topic : committed.groups.front().topics) {
    for (const auto& partition : topic.partitions) {
      if (raw(partition.offset) < 0) continue;
      rows[{topic.name, partition.index}] = {partition.offset, partition.leader_epoch};
    }
  }
  for (const auto& member : group.members) {
    for (const NamedPartition& partition : member.assigned) rows[partition].owner = &member;
  }
  NamedPartitions partitions;
  for (const auto& [partition, row] : rows) partitions.insert(partition);
  const NamedOffsets ends = TRY(fetch_log_offsets(admin, partitions, raw(LogEdge::latest)));

  TextTable table({{"GROUP"},
                   {"TOPIC"},
                   {"PARTITION", 10},
                   {"LEADER-EPOCH", 15, verbose},
                   {"CURRENT-OFFSET"},
                   {"LOG-END-OFFSET"},
                   {"LAG"},
                   {"CONSUMER-ID"},
                   {"HOST"},
                   {"CLIENT-ID"}});
  const GroupFacts::Member nobody;
  for (const auto& [partition, row] : rows) {
    const Offset* end = find_in(ends, partition);
    const auto& owner = row.owner != nullptr ? *row.owner : nobody;
    table.add({group.id, partition.topic, std::to_string(partition.index), cell_of(row.epoch),
               cell_of(row.offset), cell_of(end),
               end != nullptr && row.offset ? std::to_string(*end - *row.offset) : "", owner.id,
               owner.host, owner.client_id});
  }
  return table;
}

TextTable members_table(const GroupFacts& group, bool verbose) {
  const bool any_static = std::ranges::any_of(
      group.members, [](const auto& member) { return member.instance.has_value(); });
  const auto classic = std::ranges::count(group.members, true, &GroupFacts::Member::is_classic);
  const bool migrating = classic > 0 && classic < std::ssize(group.members);
  TextTable table({{"GROUP"},
                   {"CONSUMER-ID"},
                   {"GROUP-INSTANCE-ID", 17, any_static},
                   {"HOST"},
                   {"CLIENT-ID"},
                   {"#PARTITIONS"},
                   {"CURRENT-EPOCH", 15, verbose},
                   {"CURRENT-ASSIGNMENT", 20, verbose},
                   {"TARGET-EPOCH", 15, verbose},
                   {"TARGET-ASSIGNMENT", 20, verbose},
                   {"UPGRADED", 15, verbose && migrating}});
  for (const auto& member : group.members) {
    table.add({group.id, member.id, member.instance.value_or(""), member.host, member.client_id,
               std::to_string(member.assigned.size()), cell_of(member.epoch),
               assignment_cell(member.assigned), cell_of(group.target_epoch),
               assignment_cell(member.target), member.is_classic ? "false" : "true"});
  }
  return table;
}

TextTable state_table(GroupAdmin& admin, const GroupFacts& group, bool verbose) {
  const std::optional<NodeId> node = admin.coordinator_of(group.id).node();
  const Endpoint* endpoint = node ? find_in(admin.client().cluster().brokers(), *node) : nullptr;
  TextTable table({{"GROUP"},
                   {"COORDINATOR (ID)", 25},
                   {"ASSIGNMENT-STRATEGY", 20},
                   {"STATE", 20},
                   {"GROUP-EPOCH", 15, verbose},
                   {"TARGET-ASSIGNMENT-EPOCH", 25, verbose},
                   {"#MEMBERS"}});
  table.add({group.id,
             endpoint != nullptr ? fmt::format("{}  ({})", endpoint->to_string(), *node) : "",
             group.assignor, group.state, cell_of(group.epoch), cell_of(group.target_epoch),
             std::to_string(group.members.size())});
  return table;
}

Result<> print_group(GroupAdmin& admin, const std::string& name, const GroupsOptions& options) {
  const GroupFacts group = TRY(fetch_group_facts(admin, name));
  if (!group.exists()) {
    if (options.all_groups) return {};  // It was deleted after it was listed.
    return check_group_response(name, ErrorCode::group_id_not_found);
  }
  if (group.state != "Stable") {
    write_complaint(fmt::format("group {} {}", quoted(name),
                                group.is_idle() ? "has no active members" : "is rebalancing"));
  }
  const auto print = [](const TextTable& table) { write_output("\n" + table.text()); };
  if (options.members) {
    print(members_table(group, options.verbose));
  } else if (options.states) {
    print(state_table(admin, group, options.verbose));
  } else if (const auto table = TRY(offsets_table(admin, group, options.verbose)); !table.empty()) {
    print(table);
  }
  return flush_output();
}

}  // namespace

Result<> print_group_descriptions(GroupAdmin& admin, const GroupsOptions& options) {
  const auto groups = TRY(select_groups(admin, options));
  return for_each_group(
      groups, [&](const std::string& group) { return print_group(admin, group, options); });
}

}  // namespace paceline
