#pragma once

#include "io/handshake.h"
#include "protocol/reader.h"
#include "protocol/writer.h"

// A frame between nodes is one byte that names its kind, and then the message.

namespace paceline {

inline constexpr std::int16_t oldest_peer_version = 0;
inline constexpr std::int16_t newest_peer_version = 0;

// Before the handshake a peer is a stranger. After it, a frame can hold a whole metadata snapshot.
inline constexpr std::size_t max_handshake_size = 4 * kib;
inline constexpr std::size_t max_peer_frame_size = INT32_MAX;

template <typename Message>
Payload peer_frame(const Message& message) {
  Writer out;
  out.begin_frame();
  out.integer(Message::kind);
  message.encode(out);
  return std::move(out).finish();
}

template <typename Message>
bool holds(const Bytes& frame) {
  return !frame.empty() && frame.data()[0] == Message::kind;
}

// Decodes the frame as whichever of `Messages` it is, and passes that to `handle`, which may
// return a Result of its own.
template <typename Message, typename... Others, typename Handle>
Result<> dispatch_peer_frame(const Bytes& frame, Handle handle) {
  if (holds<Message>(frame)) {
    auto message = TRY(decode<Message>(frame.from(1)));
    if constexpr (std::is_void_v<decltype(handle(std::move(message)))>) {
      handle(std::move(message));
      return {};
    } else {
      return handle(std::move(message));
    }
  }
  if constexpr (sizeof...(Others) > 0) {
    return dispatch_peer_frame<Others...>(frame, std::move(handle));
  } else {
    return failure("a message of an unexpected kind");
  }
}

// Agrees on a version, or refuses a node of another cluster or of a release too far from ours.
HelloReply answer_hello(const Hello& hello, NodeId self,
                        const std::optional<std::string>& cluster_id);

}  // namespace paceline
