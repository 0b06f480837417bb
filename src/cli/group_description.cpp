#include "cli/group_description.h"

#include "cli/group_facts.h"
#include "cli/group_listing.h"
#include "cli/json_output.h"
#include "cli/log_offsets.h"
#include "cli/text_table.h"
#include "client/consumer.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

template <typename T>
std::string cell_of(const std::optional<T>& value) {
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

struct GroupPosition {
  std::optional<Offset> offset;
  std::optional<LeaderEpoch> epoch;
  std::optional<Offset> end;
  const GroupFacts::Member* owner = nullptr;

  std::optional<std::int64_t> lag() const {
    return end && offset ? std::optional{*end - *offset} : std::nullopt;
  }
};
using GroupPositions = std::map<NamedPartition, GroupPosition>;

Result<GroupPositions> fetch_positions(GroupAdmin& admin, const GroupFacts& group) {
  GroupPositions rows;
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
  for (const auto& [partition, end] : ends) rows[partition].end = end;
  return rows;
}

TextTable offsets_table(const GroupFacts& group, const GroupPositions& rows, bool verbose) {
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
    const auto& owner = row.owner != nullptr ? *row.owner : nobody;
    table.add({group.id, partition.topic, std::to_string(partition.index), cell_of(row.epoch),
               cell_of(row.offset), cell_of(row.end), cell_of(row.lag()), owner.id, owner.host,
               owner.client_id});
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

Json assignment_json(const NamedPartitions& partitions) {
  Json by_topic = Json::object();
  for (const auto& [topic, index] : partitions) by_topic[topic].push_back(index);
  return by_topic;
}

Json group_members_json(const GroupFacts& group) {
  Json members = Json::array();
  for (const auto& member : group.members) {
    members.push_back({{"id", member.id},
                       {"instance", member.instance},
                       {"host", member.host},
                       {"client_id", member.client_id},
                       {"protocol", member.is_classic ? "classic" : "consumer"},
                       {"epoch", member.epoch},
                       {"assignment", assignment_json(member.assigned)},
                       {"target", group.target_epoch ? assignment_json(member.target) : Json()}});
  }
  return members;
}

Json group_positions_json(const GroupPositions& rows) {
  Json offsets = Json::array();
  for (const auto& [partition, row] : rows) {
    offsets.push_back({{"topic", partition.topic},
                       {"partition", partition.index},
                       {"committed", row.offset},
                       {"leader_epoch", row.epoch},
                       {"high_watermark", row.end},
                       {"lag", row.lag()},
                       {"member", row.owner != nullptr ? Json(row.owner->id) : Json()}});
  }
  return offsets;
}

Result<Json> described_group_json(GroupAdmin& admin, const GroupFacts& group,
                                  const GroupsOptions& options) {
  Json json{{"id", group.id},
            {"state", group.state},
            {"coordinator", admin.coordinator_of(group.id).node()},
            {"assignor", group.assignor},
            {"epoch", group.epoch},
            {"target_epoch", group.target_epoch},
            {"members", group_members_json(group)}};
  if (!options.members && !options.states)
    json["offsets"] = group_positions_json(TRY(fetch_positions(admin, group)));
  return json;
}

// Text is printed at once, and JSON is added to `described`.
Result<> describe_group(GroupAdmin& admin, const std::string& name, const GroupsOptions& options,
                        Json& described) {
  const GroupFacts group = TRY(fetch_group_facts(admin, name));
  if (!group.exists()) {
    if (options.all_groups) return {};  // It was deleted after it was listed.
    return check_group_response(name, ErrorCode::group_id_not_found);
  }
  if (options.json) {
    described.push_back(TRY(described_group_json(admin, group, options)));
    return {};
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
  } else if (const auto rows = TRY(fetch_positions(admin, group)); !rows.empty()) {
    print(offsets_table(group, rows, options.verbose));
  }
  return flush_output();
}

}  // namespace

Result<> print_group_descriptions(GroupAdmin& admin, const GroupsOptions& options) {
  const auto groups = TRY(select_groups(admin, options));
  Json described = Json::array();
  const Result<> outcome = for_each_group(groups, [&](const std::string& group) {
    return describe_group(admin, group, options, described);
  });
  if (options.json) print_json({{"groups", std::move(described)}});
  return outcome;
}

}  // namespace paceline
