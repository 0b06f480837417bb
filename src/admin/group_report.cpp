#include "admin/group_report.h"

#include "base/text.h"

namespace paceline {
namespace {

struct CoordinatedGroup {
  NodeId coordinator;
  const GroupStatus* group;
};

std::vector<CoordinatedGroup> groups_by_id(const ClusterStatus& status) {
  std::vector<CoordinatedGroup> groups;
  for (const auto& [broker, answer] : status.answers) {
    for (const GroupStatus& group : answer.groups) groups.push_back({broker, &group});
  }
  // A deposed coordinator may not know it yet. The one with the newest metadata is believed.
  std::ranges::sort(groups, [&](const CoordinatedGroup& a, const CoordinatedGroup& b) {
    return std::tie(a.group->id, status.answers.at(b.coordinator).index) <
           std::tie(b.group->id, status.answers.at(a.coordinator).index);
  });
  const auto repeats = std::ranges::unique(
      groups, {},
      [](const CoordinatedGroup& entry) -> std::string_view { return entry.group->id; });
  groups.erase(repeats.begin(), repeats.end());
  return groups;
}

Json group_summary(const ClusterStatus& status, const CoordinatedGroup& entry) {
  std::optional<std::int64_t> lag = 0;
  for (const auto& committed : entry.group->offsets) {
    const auto part = lag_of(status, committed);
    lag = lag && part ? std::optional{*lag + *part} : std::nullopt;
  }
  return {{"id", entry.group->id},
          {"protocol", entry.group->protocol},
          {"state", entry.group->state},
          {"coordinator", entry.coordinator},
          {"lag", lag}};
}

}  // namespace

std::optional<std::int64_t> lag_of(const ClusterStatus& status,
                                   const GroupStatus::Committed& committed) {
  const ReplicaStatus* leader = status.leader(committed.partition);
  if (leader == nullptr) return std::nullopt;
  return std::max<std::int64_t>(leader->high_watermark - committed.offset, 0);
}

std::int64_t total_consumer_lag(const ClusterStatus& status) {
  std::int64_t total = 0;
  for (const CoordinatedGroup& entry : groups_by_id(status)) {
    for (const auto& committed : entry.group->offsets)
      total += lag_of(status, committed).value_or(0);
  }
  return total;
}

Json groups_report(const ClusterStatus& status, std::string_view search, Page page) {
  std::vector<CoordinatedGroup> groups = groups_by_id(status);
  std::erase_if(groups, [wanted = to_lower(search)](const CoordinatedGroup& entry) {
    return !to_lower(entry.group->id).contains(wanted);
  });
  return page.report("groups", groups,
                     [&](const CoordinatedGroup& entry) { return group_summary(status, entry); });
}

Result<Json> group_report(const ClusterStatus& status, std::string_view id, Page page) {
  const std::vector<CoordinatedGroup> groups = groups_by_id(status);
  const auto found = std::ranges::find_if(
      groups, [&](const CoordinatedGroup& entry) { return entry.group->id == id; });
  if (found == groups.end())
    return failure("no broker that answers knows the group {}", quoted(id));

  const auto topic_of = [&](const GroupStatus::Committed& committed) {
    return status.image.find_topic(committed.partition.topic);
  };
  std::vector<GroupStatus::Committed> offsets = found->group->offsets;
  std::erase_if(offsets, [&](const auto& committed) { return topic_of(committed) == nullptr; });
  std::ranges::sort(offsets, {}, [&](const auto& committed) {
    return std::pair<std::string_view, std::int32_t>{topic_of(committed)->name,
                                                     committed.partition.index};
  });
  Json report = group_summary(status, *found);
  report.update(
      page.report("offsets", offsets, [&](const GroupStatus::Committed& committed) -> Json {
        return {{"topic", topic_of(committed)->name},
                {"partition", committed.partition.index},
                {"committed", committed.offset},
                {"high_watermark",
                 field_of(status.leader(committed.partition), &ReplicaStatus::high_watermark)},
                {"lag", lag_of(status, committed)}};
      }));
  return report;
}

}  // namespace paceline
