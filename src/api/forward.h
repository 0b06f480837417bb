#pragma once

#include "api/api_context.h"
#include "api/exchange.h"

// For requests that only the controller can decide.

namespace paceline {

// A timeout of zero means "do not wait" to Kafka, but a client still expects to hear how it went.
inline Duration call_timeout(std::int32_t requested_millis) {
  return std::clamp<Duration>(from_millis(requested_millis), 5s, 5min);
}

// For requests that carry no timeout. It is within the 30 s that clients wait by default.
inline constexpr Duration untimed_call_timeout = 20s;

inline Refusal controller_timeout() {
  return {ErrorCode::request_timed_out,
          "No controller answered in time. The change may still happen."};
}

template <typename Request>
void forward(ApiContext& context, const Request& request, const Exchange& exchange,
             Duration timeout, typename Request::Response if_late) {
  context.controller.call(context.loop(), request, timeout,
                          [exchange, if_late = std::move(if_late)](
                              const std::optional<typename Request::Response>& response) {
                            exchange.reply(response ? *response : if_late);
                          });
}

template <typename Response, typename Request>
Response timed_out(const Request& request) {
  Response response;
  for (const auto& wanted : request.topics) {
    set_refusal(response.topics.emplace_back(typename Response::Topic{wanted.name}),
                controller_timeout());
  }
  return response;
}

template <typename Request>
void forward_alteration(ApiContext& context, const Request& request, const Exchange& exchange) {
  typename Request::Response late;
  for (const auto& wanted : request.resources) {
    late.resources.push_back({.type = wanted.type, .name = wanted.name});
    set_refusal(late.resources.back(), controller_timeout());
  }
  forward(context, request, exchange, untimed_call_timeout, std::move(late));
}

}  // namespace paceline
