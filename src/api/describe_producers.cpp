#include "protocol/describe_producers.h"

#include "api/handlers.h"
#include "api/scatter.h"
#include "protocol/topic_name.h"

namespace paceline {

void handle(ApiContext& context, const DescribeProducersRequest& request,
            const Exchange& exchange) {
  using Described = DescribeProducersResponse::Topic::Partition;
  using Producers = std::expected<std::vector<ProducerEntry>, ErrorCode>;
  DescribeProducersResponse response;
  Scatter<PartitionId, Producers> queries;
  // Each partition once, or a small request could ask for a huge reply.
  std::set<PartitionId> seen;
  for (const auto& wanted : request.topics) {
    const Topic* topic = context.image().find_topic(wanted.name);
    const bool is_legal = check_topic_name(wanted.name).has_value();
    auto& results =
        response.topics.emplace_back(DescribeProducersResponse::Topic{wanted.name}).partitions;
    for (const std::int32_t index : wanted.partitions) {
      if (const auto target = route(context, topic, index); !target) {
        results.push_back({index, is_legal ? target.error() : ErrorCode::invalid_topic_exception});
      } else if (seen.insert(target->partition).second) {
        results.push_back({index});
        queries.add(target->shard, target->partition);
      }
    }
  }
  std::move(queries).run_each(
      context,
      [](Shard& shard, PartitionId partition, Callback<Producers> done) {
        done(shard.queries().list_producers(partition));
      },
      [exchange, response = std::move(response)](std::vector<Producers> answers) mutable {
        fill_in(response, answers, [](Described& result, const Producers& producers) {
          if (!producers) {
            result.error = producers.error();
            return;
          }
          for (const ProducerEntry& producer : *producers) {
            const RecentBatch& last = producer.batches.back();
            result.producers.push_back(
                {producer.id, raw(producer.epoch),
                 add_to_sequence(last.first_sequence, last.last_offset_delta), last.max_timestamp});
          }
        });
        exchange.reply(response);
      });
}

}  // namespace paceline
