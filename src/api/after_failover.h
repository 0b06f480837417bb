#pragma once

#include "api/api_context.h"

namespace paceline {

// A client asks the moment that it loses a leader, which is a few milliseconds before there is a
// new one. Told of the dead leader, it would not ask again for a second or more, so the answer
// waits.
class AfterFailover {
 public:
  AfterFailover(const ApiContext& context, Task reply)
      : context_(context),
        reply_(std::move(reply)),
        deadline_(context.loop().now() + 1s),
        check_(context.loop(), [this] { check(); }) {
    // The request and the news of the death race each other here, so the news gets a head start.
    if (context.image().broker_count() > 1) {
      check_.arm(5ms);
    } else {
      check();
    }
  }

 private:
  void check() {
    if (context_.shard().expects_failover() && context_.loop().now() < deadline_)
      return check_.arm(2ms);
    reply_();
  }

  const ApiContext& context_;
  Task reply_;
  Instant deadline_;  // A stream that keeps breaking must not hold it for ever.
  Timer check_;
};

}  // namespace paceline
