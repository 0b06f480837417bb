#include "cli/offset_reset.h"

#include "base/ranges.h"
#include "cli/group_facts.h"
#include "cli/group_listing.h"
#include "cli/iso_time.h"
#include "cli/json_output.h"
#include "cli/log_offsets.h"
#include "cli/partition_scope.h"
#include "cli/reset_plan.h"
#include "cli/text_table.h"
#include "client/consumer.h"
#include "platform/process.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

// What the flags ask for, once their values have been read.
struct ResetOrder {
  const ResetOptions& options;
  std::optional<std::int64_t> time;
  ResetPlan file;
  NamedPartitions named_partitions;
};

std::string label_of(const NamedPartition& partition) {
  return fmt::format("partition {} of topic {}", partition.index, quoted(partition.topic));
}

Result<> check_reset_flags(const GroupsOptions& options) {
  const ResetOptions& reset = options.reset;
  const auto ways = {reset.to_earliest,
                     reset.to_latest,
                     reset.to_current,
                     reset.to_offset.has_value(),
                     reset.shift_by.has_value(),
                     reset.to_datetime.has_value(),
                     reset.by_duration.has_value(),
                     reset.from_file.has_value()};
  if (std::ranges::count(ways, true) != 1) {
    return failure(
        "give exactly one of --to-earliest, --to-latest, --to-current, --to-offset, "
        "--shift-by, --to-datetime, --by-duration and --from-file");
  }
  if (options.topics.empty() && !reset.all_topics && !reset.from_file) {
    return failure("--reset-offsets requires --topic or --all-topics");
  }
  return {};
}

Result<ResetOrder> read_reset_order(BlockingClient& client, const GroupsOptions& options) {
  const ResetOptions& reset = options.reset;
  ResetOrder order{reset};
  if (reset.to_datetime) {
    const auto time = parse_iso_datetime(*reset.to_datetime);
    if (!time) {
      return failure("--to-datetime {} is not like 2025-01-31T23:59:00.000",
                     quoted(*reset.to_datetime));
    }
    order.time = raw(*time);
  } else if (reset.by_duration) {
    const auto millis = parse_iso_duration(*reset.by_duration);
    if (!millis)
      return failure("--by-duration {} is not like P1DT2H3M4S", quoted(*reset.by_duration));
    order.time = raw(client.cluster().loop().wall_time()) - *millis;
  } else if (reset.from_file) {
    const std::string csv = TRY(read_text_file(*reset.from_file));
    order.file = TRY(parse_reset_plan(
        csv, options.groups.size() == 1 ? std::optional{options.groups.front()} : std::nullopt));
    for (const auto& [group, offsets] : order.file) {
      if (!options.groups.empty() && !contains(options.groups, group))
        write_complaint(
            fmt::format("the lines of --from-file for group {} are ignored", quoted(group)));
    }
  }
  // To ListOffsets, a time before 1970 would be a code for something else.
  if (order.time) order.time = std::max<std::int64_t>(*order.time, 0);
  order.named_partitions = TRY(resolve_partition_scope(client, options.topics));
  return order;
}

Result<NamedOffsets> fetch_edges(GroupAdmin& admin, const NamedPartitions& partitions,
                                 LogEdge edge) {
  NamedOffsets offsets = TRY(fetch_log_offsets(admin, partitions, raw(edge)));
  for (const NamedPartition& partition : partitions) {
    if (offsets.contains(partition)) continue;
    const PartitionLeaders leaders = TRY(fetch_leaders(admin.client(), {partition.topic}));
    return failure("{} {}", label_of(partition),
                   leaders.contains(partition) ? "has no leader" : "does not exist");
  }
  return offsets;
}

// The offsets that the user gave as numbers, which may lie outside the log.
Result<NamedOffsets> requested_offsets(const ResetOrder& order, const std::string& group,
                                       const NamedPartitions& partitions,
                                       const NamedOffsets& committed) {
  if (order.options.from_file) return order.file.at(group);
  NamedOffsets offsets;
  for (const NamedPartition& partition : partitions) {
    if (order.options.to_offset) {
      offsets[partition] = Offset{*order.options.to_offset};
      continue;
    }
    const Offset* current = find_in(committed, partition);
    if (current == nullptr) {
      return failure("group {} has no offset to shift in {}", quoted(group), label_of(partition));
    }
    offsets[partition] = *current + std::min(*order.options.shift_by, INT64_MAX - raw(*current));
  }
  return offsets;
}

Result<NamedOffsets> plan_group(GroupAdmin& admin, const ResetOrder& order,
                                const std::string& group) {
  const ResetOptions& reset = order.options;
  if (reset.from_file && !order.file.contains(group)) {
    return failure("--from-file has no line for group {}", quoted(group));
  }
  const NamedOffsets committed = offsets_in(TRY(admin.fetch_committed(group)));
  NamedPartitions partitions = order.named_partitions;
  if (reset.from_file || reset.all_topics) {
    partitions.clear();
    for (const auto& [partition, offset] : reset.from_file ? order.file.at(group) : committed) {
      partitions.insert(partition);
    }
  }
  if (reset.to_earliest) return fetch_edges(admin, partitions, LogEdge::earliest);

  // The end also stands in where there is no committed offset, or no record as late as the time.
  // It is fetched first, so that a record which arrives meanwhile is not skipped.
  NamedOffsets ends = TRY(fetch_edges(admin, partitions, LogEdge::latest));
  if (reset.to_latest) return ends;
  if (reset.to_current || order.time) {
    NamedOffsets found = committed;
    if (order.time) found = TRY(fetch_log_offsets(admin, partitions, *order.time));
    for (auto& [partition, offset] : ends) {
      if (found.contains(partition)) offset = found.at(partition);
    }
    return ends;
  }

  NamedOffsets offsets = TRY(requested_offsets(order, group, partitions, committed));
  const NamedOffsets starts = TRY(fetch_edges(admin, partitions, LogEdge::earliest));
  for (auto& [partition, offset] : offsets) {
    const Offset nearest = std::max(starts.at(partition), std::min(offset, ends.at(partition)));
    if (nearest == offset) continue;
    write_complaint(
        fmt::format("{} has no offset {}; using {}", label_of(partition), offset, nearest));
    offset = nearest;
  }
  return offsets;
}

Json reset_plan_json(const ResetPlan& plan, bool executed) {
  Json rows = Json::array();
  for (const auto& [group, offsets] : plan) {
    for (const auto& [partition, offset] : offsets) {
      rows.push_back({{"group", group},
                      {"topic", partition.topic},
                      {"partition", partition.index},
                      {"offset", offset}});
    }
  }
  return {{"executed", executed}, {"offsets", std::move(rows)}};
}

void print_reset_plan(const ResetPlan& plan, const GroupsOptions& options) {
  if (options.json) return print_json(reset_plan_json(plan, options.reset.execute));
  if (options.reset.export_csv) {
    return write_output(format_reset_plan(plan, /*with_groups=*/options.groups.size() != 1));
  }
  TextTable table({{"GROUP"}, {"TOPIC"}, {"PARTITION", 10}, {"NEW-OFFSET"}});
  for (const auto& [group, offsets] : plan) {
    for (const auto& [partition, offset] : offsets) {
      table.add(
          {group, partition.topic, std::to_string(partition.index), std::to_string(raw(offset))});
    }
  }
  if (!plan.empty()) write_output("\n" + table.text());
}

}  // namespace

Result<> reset_group_offsets(GroupAdmin& admin, const GroupsOptions& options) {
  TRY(check_reset_flags(options));
  const ResetOrder order = TRY(read_reset_order(admin.client(), options));
  const auto groups = TRY(select_groups(admin, options));
  ResetPlan plan;
  const Result<> outcome = for_each_group(groups, [&](const std::string& group) -> Result<> {
    const GroupFacts facts = TRY(fetch_group_facts(admin, group));
    if (!facts.is_idle()) return check_group_response(group, ErrorCode::non_empty_group);
    NamedOffsets offsets = TRY(plan_group(admin, order, group));
    if (options.reset.execute && !offsets.empty()) TRY(admin.commit(group, offsets));
    plan[group] = std::move(offsets);
    return {};
  });
  print_reset_plan(plan, options);
  if (outcome && !options.reset.execute && !options.reset.dry_run) {
    write_complaint("nothing was changed: add --execute");
  }
  return outcome;
}

}  // namespace paceline
