#pragma once

// How a target reads its input, and how its seeds are written.

#include "io/peer_message.h"
#include "storage/sealed_file.h"
#include "tests/fuzz/fuzz_target.h"

namespace paceline::fuzz {

// A separator outlives insertions and deletions, where a length would not.
inline constexpr std::string_view separator = "\n--\n";

inline Bytes bytes_of(std::string_view text) { return Bytes::copy_of(as_bytes(text)); }
inline std::string text_of(const Bytes& bytes) { return std::string{as_text(bytes.view())}; }

// Each has a buffer of its own, so that AddressSanitizer sees a read past its end. None is empty.
inline std::vector<Bytes> pieces_of(std::string_view input) {
  std::vector<Bytes> pieces;
  while (!input.empty()) {
    const std::string_view piece = input.substr(0, input.find(separator));
    input.remove_prefix(std::min(input.size(), piece.size() + separator.size()));
    if (!piece.empty()) pieces.push_back(bytes_of(piece));
  }
  return pieces;
}

inline std::string piece(int tag, std::string_view content) {
  return fmt::format("{}{}{}", static_cast<char>(tag), content, separator);
}

template <typename Message>
std::string frame_piece(const Message& message) {
  return piece(Message::kind, text_of(encode(message)));
}

// A piece whose tag has this bit is given the right checksums, so that its content is reached.
inline constexpr int reseal_bit = 0x80;

inline bool wants_resealing(const Bytes& piece) { return (piece.data()[0] & reseal_bit) != 0; }

inline std::string sealed_file_in(const Bytes& piece) {
  return text_of(wants_resealing(piece) ? seal(piece.from(1).view()) : piece.from(1));
}

template <typename Message>
void check_round_trip(const Message& message, Encoding encoding = {}) {
  Reader in(encode(message, encoding), encoding);
  const auto again = decode<Message>(in);
  INVARIANT(again && *again == message && in.remaining() == 0,
            "a message changed when it was encoded and decoded again");
}

}  // namespace paceline::fuzz
