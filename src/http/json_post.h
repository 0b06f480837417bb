#pragma once

#include "http/message.h"
#include "io/loop.h"

namespace paceline {

// One POST on a connection of its own. `done` is not called once this is destroyed.
class JsonPost final : private SocketWatcher {
 public:
  JsonPost(Loop& loop, const Endpoint& server, std::string_view path, const Json& body,
           Callback<Result<Json>> done);

 private:
  void on_ready(Readiness readiness) override;
  void finish(Result<Json> outcome);

  std::string unsent_;
  std::string received_;
  Callback<Result<Json>> done_;
  std::unique_ptr<Socket> socket_;
  Timer deadline_;
  Lifetime lifetime_;
};

}  // namespace paceline
