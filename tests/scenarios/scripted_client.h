#pragma once

#include <list>
#include <ostream>

#include "client/broker_connection.h"
#include "client/consumer.h"
#include "client/delivery.h"
#include "config/properties.h"
#include "sim/run/plan.h"
#include "sim/world/process.h"

namespace paceline {

inline void PrintTo(ErrorCode code, std::ostream* out) { *out << name_of(code); }
inline void PrintTo(NodeId id, std::ostream* out) { *out << "node " << raw(id); }
inline void PrintTo(Offset offset, std::ostream* out) { *out << raw(offset); }

}  // namespace paceline

namespace paceline::sim {

using Values = std::vector<std::string>;

struct WriteOptions {
  RequiredAcks acks = RequiredAcks::all;
  std::int32_t partition = 0;
  std::int64_t producer = -1;  // With a sequence, it makes the write idempotent.
  std::int32_t sequence = -1;
  std::optional<std::string> key;
  bool is_tombstone = false;
};
inline constexpr WriteOptions leader_only{.acks = RequiredAcks::leader};

struct Fetched {
  ErrorCode error = ErrorCode::none;
  Offset high_watermark{};
  Values values;
};

// Sends each request once, to the broker that the script names, on a connection of its own.
class ScriptedClient {
 public:
  static constexpr std::string_view topic = "orders";
  // Stands for a connection that closed or timed out.
  static constexpr ErrorCode no_answer = ErrorCode::unknown_server_error;

  // Empty until the broker has answered.
  using Outcome = std::shared_ptr<const std::optional<ErrorCode>>;
  // Lets time pass until the condition holds.
  using Wait = std::function<bool(const std::function<bool()>&)>;

  ScriptedClient(Host& host, Wait wait)
      : process_(host), loop_(process_.add_loop()), wait_(std::move(wait)) {}

  // One record in a batch of its own.
  Outcome send(NodeId broker, std::string_view value, WriteOptions options = {});
  ErrorCode await(const Outcome& outcome);
  ErrorCode produce(NodeId broker, std::string_view value, WriteOptions options = {}) {
    return await(send(broker, value, options));
  }

  // Fails the test if it is served a damaged batch.
  Fetched fetch(NodeId broker, Offset offset, std::int32_t partition = 0);
  std::expected<Offset, ErrorCode> list_offset(NodeId broker, LogEdge edge);

  ErrorCode create_topic(NodeId broker, std::int32_t partitions,
                         const std::vector<NodeId>& replicas, const Properties& settings);
  ErrorCode delete_topic(NodeId broker);
  ErrorCode set_topic_setting(NodeId broker, const std::string& name, const std::string& value);

  ErrorCode reassign(NodeId broker, const std::optional<std::vector<NodeId>>& target);
  ErrorCode delete_records(NodeId broker, Offset below);

  template <typename Request>
  Answered<typename Request::Response> call(NodeId broker, Request request,
                                            std::int16_t version = Request::api.max_version) {
    std::optional<Answered<typename Request::Response>> answer;
    ask(broker, std::move(request), [&](auto response) { answer = std::move(response); }, version);
    INVARIANT(wait_([&] { return answer.has_value(); }), "a request outlived its timeout");
    return std::move(*answer);
  }

  template <typename Request>
  void ask(NodeId broker, Request request, Callback<Answered<typename Request::Response>> done,
           std::int16_t version = Request::api.max_version) {
    const auto connection = connections_.emplace(
        connections_.end(), loop_, Endpoint{host_of(broker), broker_port}, ClientOptions{});
    connection->send(
        std::move(request), 50s,
        [this, connection, done = std::move(done)](auto response) mutable {
          done(std::move(response));
          connections_.erase(connection);
        },
        version);
  }

  Loop& loop() { return loop_; }

 private:
  Process process_;
  Loop& loop_;
  Wait wait_;
  Uuid topic_id_;
  std::list<BrokerConnection> connections_;
};

}  // namespace paceline::sim
