#pragma once

#include <set>

#include "api/api_context.h"
#include "api/exchange.h"

namespace paceline {

// For requests that a group's coordinator answers.

// The partition of __consumer_offsets that holds the group, if that topic exists.
std::optional<Route> route_of_group(const ApiContext& context, std::string_view group);

inline Caller caller_of(const Exchange& exchange) {
  return {exchange.version(), exchange.client_id(), exchange.client_host()};
}

// Runs `ask(table, answer)` on the group's shard, and then `done` here.
template <typename Response, typename Ask>
void ask_group(const ApiContext& context, std::string_view group, Ask ask, Answer<Response> done) {
  const auto target = route_of_group(context, group);
  if (!target) return done(refusal(ErrorCode::not_coordinator));
  GroupCall call = [ask = std::move(ask),
                    done = context.reply_from(target->shard, std::move(done))](
                       Refusable<GroupTable*> table) mutable {
    table ? ask(**table, std::move(done)) : done(std::unexpected(std::move(table).error()));
  };
  context.on_shard(target->shard,
                   [partition = target->partition, call = std::move(call)](Shard& shard) mutable {
                     shard.group_coordinators().call(partition, std::move(call));
                   });
}

// Replies with the coordinator's response, or with `if_refused` and the error.
template <typename Response, typename Ask>
void relay_to_group(const ApiContext& context, const Exchange& exchange, const std::string& group,
                    Ask ask, Response if_refused = {}) {
  Answer<Response> done =
      [exchange, if_refused = std::move(if_refused)](const Refusable<Response>& outcome) mutable {
        if (!outcome) if_refused.error = outcome.error().code;
        exchange.reply(outcome ? *outcome : if_refused);
      };
  if (group.empty()) return done(refusal(ErrorCode::invalid_group_id));
  ask_group<Response>(context, group, std::move(ask), std::move(done));
}

// Calls `start(id, answer)` once for each group, or a small request could ask for a huge reply.
// Then it replies with the answers in order.
template <typename Response, typename Start>
void reply_for_each_group(const Exchange& exchange, const std::vector<std::string>& ids,
                          Start start) {
  const auto response = std::make_shared<Response>();
  const Join all([exchange, response] { exchange.reply(*response); });
  std::set<std::string_view> seen;
  for (const std::string& id : ids) {
    if (!seen.insert(id).second) continue;
    response->groups.push_back({.id = id});
    start(id, [response, place = seen.size() - 1,
               finished = all.branch()](typename Response::Group result) mutable {
      result.id = std::move(response->groups[place].id);
      response->groups[place] = std::move(result);
      finished();
    });
  }
  all.seal();
}

// Fills in `error`, and `message` only if there is one.
template <typename Entry>
Entry refused_entry(const Refusal& reason) {
  Entry entry{.error = reason.code};
  if (!reason.message.empty()) entry.message = reason.message;
  return entry;
}

}  // namespace paceline
