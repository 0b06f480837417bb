#pragma once

#include "api/buffer_budget.h"
#include "api/controller_gateway.h"
#include "api/fetch_session.h"
#include "api/producer_ids.h"
#include "base/limited_log.h"
#include "shard/shard.h"
#include "transport/node_security.h"

namespace paceline {

// What request handlers may use. There is one for each shard.
struct ApiContext {
  ApiContext(const NodeSettings& node_settings, const NodeSecurity& node_security, Logger& log,
             std::vector<Shard*> all_shards, std::size_t own_index, ControllerGateway& gateway);

  const NodeSettings& settings;
  const NodeSecurity& security;
  Logger& logger;
  const std::vector<Shard*> shards;  // Touch another shard only through `on_shard`.
  const std::size_t index;
  ControllerGateway& controller;
  ProducerIds producer_ids;
  std::uint64_t next_ticket = 0;
  const std::size_t max_fetch_bytes;
  const bool followers_serve;
  const bool is_secured;
  FetchSessionBudget fetch_sessions;
  BufferBudget buffers;
  LimitedLog client_log;

  Shard& shard() const { return *shards[index]; }
  Loop& loop() const { return shard().loop(); }
  const Image& image() const { return shard().image(); }

  // Runs `task(shard)` on that shard's loop: at once if it is ours, and otherwise in the order
  // sent.
  template <typename Function>
  void on_shard(std::size_t target, Function task) const {
    Shard& other = *shards[target];
    if (target == index) return task(other);
    other.loop().post([&other, task = std::move(task)]() mutable { task(other); });
  }

  // Lets another shard call `done`, which then runs here.
  template <typename Answer>
  Callback<Answer> reply_from(std::size_t target, Callback<Answer> done) const {
    if (target == index) return done;
    return [&home = loop(), done = std::move(done)](Answer answer) mutable {
      home.post([done = std::move(done), answer = std::move(answer)]() mutable {
        done(std::move(answer));
      });
    };
  }
};

// A partition as a request names it, and the shard that owns it.
struct Route {
  PartitionId partition;
  std::size_t shard;
};

// `topic` may be null. Newer requests name topics by id, and have their own error for that.
std::expected<Route, ErrorCode> route(const ApiContext& context, const Topic* topic,
                                      std::int32_t index, bool by_id = false);

}  // namespace paceline
