#pragma once

#include "protocol/consumer_protocol.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

namespace paceline {

// The protocol type of a classic group whose members are consumers.
inline constexpr std::string_view consumer_protocol_type = "consumer";

// For a ConsumerSubscription or a ConsumerAssignment.
template <typename Message>
Result<Message> decode_consumer_message(const Bytes& bytes) {
  Reader in(bytes, {.flexible = false}, 1'000'000);
  in.integer<std::int16_t>();
  return decode<Message>(in);
}

template <typename Message>
Bytes encode_consumer_message(const Message& message) {
  Writer out({.flexible = false});
  out.integer<std::int16_t>(0);
  message.encode(out);
  return std::move(out).finish().flatten();
}

}  // namespace paceline
