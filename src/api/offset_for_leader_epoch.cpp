#include "protocol/offset_for_leader_epoch.h"
#include "api/handlers.h"
#include "api/scatter.h"

namespace paceline {

void handle(ApiContext& context, const OffsetForLeaderEpochRequest& request,
            const Exchange& exchange) {
  using PartitionResult = OffsetForLeaderEpochResponse::Topic::Partition;
  OffsetForLeaderEpochResponse response;
  Scatter<EpochQuery, OffsetAnswer> queries;
  for (const auto& wanted : request.topics) {
    const Topic* topic = context.image().find_topic(wanted.name);
    auto& results =
        response.topics.emplace_back(OffsetForLeaderEpochResponse::Topic{wanted.name}).partitions;
    for (const auto& partition : wanted.partitions) {
      const auto target = route(context, topic, partition.index);
      results.push_back(
          {.error = target ? ErrorCode::none : target.error(), .index = partition.index});
      if (target)
        queries.add(target->shard,
                    {{target->partition, partition.current_leader_epoch}, partition.leader_epoch});
    }
  }
  std::move(queries).run_each(
      context,
      [](Shard& shard, const EpochQuery& query, Callback<OffsetAnswer> done) {
        done(shard.queries().find_epoch_end(query));
      },
      [exchange, response = std::move(response)](std::vector<OffsetAnswer> answers) mutable {
        fill_in(response, answers, [](PartitionResult& result, const OffsetAnswer& answer) {
          result = {answer.error, result.index, answer.leader_epoch, answer.offset};
        });
        exchange.reply(response);
      });
}

}  // namespace paceline
