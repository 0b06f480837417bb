#pragma once

#include "io/dialer.h"
#include "metadata/image.h"
#include "transport/node_security.h"

namespace paceline {

// An idle connection from the controller to one broker process. When the process dies, its kernel
// closes the connection and refuses the next, which tells us within a round trip.
class BrokerWatch final : private DialerHandler {
 public:
  BrokerWatch(Loop& loop, Logger& logger, const NodeSecurity& security, const BrokerRecord& broker,
              Hello hello, std::function<void()> on_change)
      : logger_(logger),
        broker_(broker.description.id),
        hello_(std::move(hello)),
        on_change_(std::move(on_change)),
        has_answered_(broker.reachable),
        dialer_(loop, peer_endpoint_of(broker),
                {.connector = security.to_broker(broker.description)}, *this) {}

  bool is_connected() const { return dialer_.is_open(); }

  // An address that never accepted may just not be reachable from here, and proves nothing.
  bool has_seen_death() const { return dead_; }

 private:
  Hello introduce() override { return hello_; }

  Result<> on_open(const HelloReply& reply) override {
    if (reply.node != broker_) return failure("node {} answers there", reply.node);
    has_answered_ = true;
    on_change_();
    return {};
  }

  Result<> on_message(const Bytes& /*frame*/) override {
    return failure("a watch takes no messages");
  }

  void on_down(const Error& reason) override {
    if (reason.code == std::errc::permission_denied && !std::exchange(has_complained_, true))
      logger_.warn(
          "the death of broker {} will be noticed only after broker.session.timeout.ms: {}",
          broker_, reason.message);
    if (has_answered_ && reason.code == std::errc::connection_refused &&
        !std::exchange(dead_, true))
      on_change_();
  }

  Logger& logger_;
  NodeId broker_;
  Hello hello_;
  std::function<void()> on_change_;
  bool has_answered_;
  bool dead_ = false;
  bool has_complained_ = false;
  Dialer dialer_;
};

}  // namespace paceline
