#include "protocol/offset_fetch.h"

#include "api/group_call.h"
#include "api/handlers.h"

namespace paceline {
namespace {

using FetchedTopics = std::vector<FetchedOffsets>;

void fetch_offsets(const ApiContext& context, const OffsetFetchRequest::Group& wanted,
                   bool require_stable, Answer<FetchedTopics> done) {
  ask_group<FetchedTopics>(
      context, wanted.id,
      [wanted, require_stable](GroupTable& table, Answer<FetchedTopics> answer) {
        table.fetch(wanted, std::move(answer), require_stable);
      },
      std::move(done));
}

// Version 1 has no place for an error but the partitions.
FetchedTopics refused_partitions(const std::vector<WantedOffsets>& wanted, ErrorCode error) {
  FetchedTopics topics;
  for (const WantedOffsets& topic : wanted) {
    topics.push_back({topic.name});
    for (const std::int32_t index : topic.partitions)
      topics.back().partitions.push_back({.index = index, .error = error});
  }
  return topics;
}

}  // namespace

void handle(ApiContext& context, const OffsetFetchRequest& request, const Exchange& exchange) {
  if (exchange.version() < 8) {
    return fetch_offsets(
        context, {.id = request.group, .topics = request.topics}, request.require_stable,
        [exchange, wanted = request.topics](Refusable<FetchedTopics> outcome) {
          OffsetFetchResponse response{.error = outcome ? ErrorCode::none : outcome.error().code};
          if (outcome) response.topics = std::move(*outcome);
          if (!outcome && exchange.version() < 2)
            response.topics = refused_partitions(*wanted, response.error);
          exchange.reply(response);
        });
  }
  std::vector<std::string> ids;
  std::map<std::string_view, const OffsetFetchRequest::Group*> by_id;
  for (const auto& group : request.groups) {
    ids.push_back(group.id);
    by_id.emplace(group.id, &group);
  }
  reply_for_each_group<OffsetFetchResponse>(
      exchange, ids, [&](const std::string& id, Callback<OffsetFetchResponse::Group> done) {
        fetch_offsets(context, *by_id.at(id), request.require_stable,
                      [done = std::move(done)](Refusable<FetchedTopics> outcome) mutable {
                        if (!outcome) return done({.error = outcome.error().code});
                        done({.topics = std::move(*outcome)});
                      });
      });
}

}  // namespace paceline
