#include <map>

#include "api/handlers.h"
#include "api/scatter.h"
#include "protocol/list_offsets.h"

namespace paceline {
namespace {

using ListedOffset = ListOffsetsResponse::Topic::Partition;
using Kind = OffsetQuery::Kind;

struct SpecialTime {
  std::int64_t code;
  std::int16_t first_version;
  Kind kind;
};

// With no tiered storage, the earliest local offset is the earliest offset.
constexpr SpecialTime special_times[] = {
    {-1, 1, Kind::latest},   {-2, 1, Kind::earliest},    {-3, 7, Kind::max_timestamp},
    {-4, 8, Kind::earliest}, {-5, 9, Kind::none_tiered}, {-6, 11, Kind::none_tiered},
};

std::optional<Kind> kind_of(std::int64_t timestamp, std::int16_t version) {
  if (timestamp >= 0) return Kind::at_time;
  for (const SpecialTime& special : special_times) {
    if (special.code == timestamp && version >= special.first_version) return special.kind;
  }
  return std::nullopt;
}

}  // namespace

void handle(ApiContext& context, const ListOffsetsRequest& request, const Exchange& exchange) {
  std::map<std::pair<std::string_view, std::int32_t>, int> mentions;
  for (const auto& wanted : request.topics) {
    for (const auto& partition : wanted.partitions) ++mentions[{wanted.name, partition.index}];
  }
  ListOffsetsResponse response;
  Scatter<OffsetQuery, OffsetAnswer> queries;
  for (const auto& wanted : request.topics) {
    const Topic* topic = context.image().find_topic(wanted.name);
    auto& results =
        response.topics.emplace_back(ListOffsetsResponse::Topic{wanted.name}).partitions;
    for (const auto& partition : wanted.partitions) {
      ListedOffset& result = results.emplace_back(ListedOffset{.index = partition.index});
      const auto target = route(context, topic, partition.index);
      const auto kind = kind_of(partition.timestamp, exchange.version());
      if (mentions[{wanted.name, partition.index}] > 1) {
        result.error = ErrorCode::invalid_request;
      } else if (!target) {
        result.error = target.error();
      } else if (!kind) {
        result.error = ErrorCode::unsupported_version;
      } else {
        queries.add(target->shard, {{target->partition, partition.current_leader_epoch},
                                    *kind,
                                    Timestamp{partition.timestamp},
                                    request.isolation_level != 0});
      }
    }
  }
  std::move(queries).run_each(
      context,
      [](Shard& shard, const OffsetQuery& query, Callback<OffsetAnswer> done) {
        shard.queries().find_offset(query, std::move(done));
      },
      [exchange, response = std::move(response)](std::vector<OffsetAnswer> answers) mutable {
        fill_in(response, answers, [&](ListedOffset& result, const OffsetAnswer& answer) {
          result = {result.index, answer.error, answer.timestamp, answer.offset,
                    answer.leader_epoch};
          if (result.error == ErrorCode::offset_not_available && exchange.version() < 5)
            result.error = ErrorCode::leader_not_available;
        });
        exchange.reply(response);
      });
}

}  // namespace paceline
