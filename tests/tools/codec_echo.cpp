// Decodes and re-encodes messages, so that another codec can check ours against its own.
//
// In:  [int16 key][int16 version][int8 0 for a request, 1 for a response][int32 length][body]
// Out: [int32 length][body], or a length of -1 if the body did not decode.

#include <array>
#include <cstdio>

#include "protocol/reader.h"
#include "protocol/served_requests.h"
#include "protocol/writer.h"

namespace paceline {
namespace {

template <typename Message>
std::optional<Bytes> echo(const Bytes& body, Encoding encoding) {
  Reader in(body, encoding);
  const auto message = decode<Message>(in);
  if (!message || in.remaining() > 0) return std::nullopt;
  return encode(*message, encoding);
}

bool read_exactly(MutableByteView target) {
  return std::fread(target.data(), 1, target.size(), stdin) == target.size();
}

bool echo_next() {
  std::array<std::uint8_t, 9> header{};
  if (!read_exactly(header)) return false;
  const Bytes body = Bytes::uninitialised(load_big_endian<std::uint32_t>(&header[5]));
  if (!read_exactly(body.writable())) return false;

  std::optional<Bytes> echoed;
  for_each_served_request([&]<typename Request>() {
    if (Request::api.key != load_big_endian<std::int16_t>(header.data())) return;
    const Encoding encoding = Request::api.at(load_big_endian<std::int16_t>(&header[2]));
    echoed = header[4] == 0 ? echo<Request>(body, encoding)
                            : echo<typename Request::Response>(body, encoding);
  });
  Writer out;
  out.integer(echoed ? static_cast<std::int32_t>(echoed->size()) : -1);
  if (echoed) out.copy(echoed->view());
  const Bytes reply = std::move(out).finish().flatten();
  return std::fwrite(reply.data(), 1, reply.size(), stdout) == reply.size() &&
         std::fflush(stdout) == 0;
}

}  // namespace
}  // namespace paceline

int main() {
  while (paceline::echo_next()) {
  }
}
