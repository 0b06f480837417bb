#pragma once

#include "io/loop.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

namespace paceline {

// The way from any shard to the active controller.
class ControllerGateway {
 public:
  virtual ~ControllerGateway() = default;

  // `done` runs on `caller`, after its shard has seen the change. It gets nothing if no controller
  // answered in time, in which case the change may still happen.
  template <typename Request>
  void call(Loop& caller, const Request& request, Duration timeout,
            Callback<std::optional<typename Request::Response>> done) {
    constexpr Encoding encoding = Request::api.newest();
    send(Request::api, encode(request, encoding), timeout,
         [&caller, encoding, done = std::move(done)](std::optional<Bytes> body) mutable {
           caller.post([encoding, body = std::move(body), done = std::move(done)]() mutable {
             if (!body) return done(std::nullopt);
             auto response = decode<typename Request::Response>(*body, encoding);
             done(response ? std::optional{std::move(*response)} : std::nullopt);
           });
         });
  }

 private:
  virtual void send(const ApiInfo& api, Bytes body, Duration timeout,
                    Callback<std::optional<Bytes>> done) = 0;
};

}  // namespace paceline
