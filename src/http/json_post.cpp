#include "http/json_post.h"

#include "http/wire.h"

namespace paceline {
namespace {

Result<Json> read_json_reply(std::string_view text) {
  const HttpResponse response = TRY(parse_response(text));
  Json json = Json::parse(response.body, nullptr, false);
  if (!json.is_object()) return failure("the reply is not a JSON object");
  if (response.status == HttpStatus::ok) return json;
  if (json["error"].is_string()) return failure("{}", json["error"].get<std::string>());
  return failure("the reply has status {}", response.status);
}

}  // namespace

JsonPost::JsonPost(Loop& loop, const Endpoint& server, std::string_view path, const Json& body,
                   Callback<Result<Json>> done)
    : done_(std::move(done)), deadline_(loop, [this, server] {
        finish(failure("{} does not answer", server.to_string()));
      }) {
  const std::string content = json_text(body);
  unsent_ = fmt::format(
      "POST {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n"
      "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      path, server.to_string(), content.size(), content);
  deadline_.arm(4s);
  loop.connect(server, lifetime_.guard([this, &loop](Result<std::unique_ptr<Socket>> socket) {
    if (!socket) return finish(std::unexpected(socket.error()));
    socket_ = std::move(*socket);
    socket_->watch(loop, *this);
  }));
}

void JsonPost::on_ready(Readiness /*readiness*/) {
  if (!unsent_.empty()) {
    const std::array parts{as_bytes(unsent_)};
    const auto count = socket_->write(parts, false);
    if (!count) return finish(std::unexpected(count.error()));
    unsent_.erase(0, *count);
  }
  std::array<std::uint8_t, 8 * kib> buffer;
  while (received_.size() < mib) {
    const auto count = socket_->read(buffer);
    if (!count) break;
    if (*count == 0) return;
    received_ += as_text(std::span{buffer}.first(*count));
  }
  finish(read_json_reply(received_));
}

void JsonPost::finish(Result<Json> outcome) {
  socket_.reset();
  deadline_.cancel();
  lifetime_.renew();
  done_(std::move(outcome));
}

}  // namespace paceline
