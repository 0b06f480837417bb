#pragma once

#include "api/api_context.h"
#include "protocol/create_topics.h"

namespace paceline {

// `done` runs whether or not that worked. If not, the client asks again.
inline void create_internal_topic(ApiContext& context, std::string_view name, Task done) {
  constexpr Duration timeout = 4s;
  if (!context.shard().has_controller()) return done();
  context.controller.call(context.loop(), CreateTopicsRequest{.topics = {{std::string{name}}}},
                          timeout,
                          [done = std::move(done)](const auto& /*created*/) mutable { done(); });
}

}  // namespace paceline
