#include "cli/group_facts.h"

#include "protocol/consumer_group_describe.h"
#include "protocol/consumer_messages.h"
#include "protocol/describe_groups.h"

namespace paceline {
namespace {

template <typename Assignment>
NamedPartitions partitions_named_in(const Assignment& assignment) {
  NamedPartitions partitions;
  for (const auto& topic : assignment.topics) {
    for (const std::int32_t index : topic.partitions) partitions.insert({topic.name, index});
  }
  return partitions;
}

GroupFacts facts_of(const ConsumerGroupDescribeResponse::Group& group) {
  GroupFacts facts{group.id, group.state, group.assignor, {}, group.epoch, group.assignment_epoch};
  for (const auto& member : group.members) {
    facts.members.push_back({member.id, member.instance, member.host, member.client_id,
                             partitions_named_in(member.assignment),
                             partitions_named_in(member.target), member.epoch, member.type == 0});
  }
  return facts;
}

GroupFacts facts_of(const DescribeGroupsResponse::Group& group) {
  GroupFacts facts{group.id, group.state, group.protocol};
  for (const auto& member : group.members) {
    // There is none during a rebalance.
    const auto assignment = decode_consumer_message<ConsumerAssignment>(member.assignment);
    facts.members.push_back({member.id, member.instance, member.host, member.client_id,
                             partitions_named_in(assignment.value_or(ConsumerAssignment{}))});
  }
  return facts;
}

}  // namespace

Result<GroupFacts> fetch_group_facts(GroupAdmin& admin, const std::string& group) {
  const auto newer = TRY(admin.ask_about<ConsumerGroupDescribeRequest>(group));
  if (newer.error == ErrorCode::none) return facts_of(newer);
  // Kafka gives the second answer where the newer protocol is turned off.
  if (newer.error != ErrorCode::group_id_not_found &&
      newer.error != ErrorCode::unsupported_version) {
    TRY(check_group_response(group, newer.error));
  }
  const auto classic = TRY(admin.ask_about<DescribeGroupsRequest>(group));
  if (classic.error == ErrorCode::group_id_not_found) return GroupFacts{group, "Dead"};
  TRY(check_group_response(group, classic.error));
  if (!classic.protocol_type.empty() && classic.protocol_type != consumer_protocol_type) {
    return failure("group {} is not a consumer group: its protocol type is {}", quoted(group),
                   quoted(classic.protocol_type));
  }
  return facts_of(classic);
}

}  // namespace paceline
