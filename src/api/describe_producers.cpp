#include "protocol/describe_producers.h"

#include "api/handlers.h"
#include "api/scatter.h"
#include "protocol/topic_name.h"

namespace paceline {

namespace {

using DescribedProducer = DescribeProducersResponse::Topic::Partition::Producer;

std::vector<DescribedProducer> describe_producers(const PartitionProducers& known) {
  std::vector<DescribedProducer> described;
  std::map<ProducerId, OpenTransaction> open = known.open;
  for (const ProducerEntry& producer : known.producers) {
    const RecentBatch& last = producer.batches.back();
    described.push_back({producer.id, raw(producer.epoch),
                         add_to_sequence(last.first_sequence, last.last_offset_delta),
                         last.max_timestamp});
    if (const auto transaction = open.extract(producer.id))
      described.back().transaction_start = transaction.mapped().first;
  }
  // A group's offsets are written without a sequence.
  for (const auto& [id, transaction] : open)
    described.push_back({.id = id,
                         .epoch = raw(transaction.epoch),
                         .last_sequence = -1,
                         .last_timestamp = transaction.began_at,
                         .transaction_start = transaction.first});
  return described;
}

}  // namespace

void handle(ApiContext& context, const DescribeProducersRequest& request,
            const Exchange& exchange) {
  using Described = DescribeProducersResponse::Topic::Partition;
  using Producers = std::expected<PartitionProducers, ErrorCode>;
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
          result.producers = describe_producers(*producers);
        });
        exchange.reply(response);
      });
}

}  // namespace paceline
