#include "http/server.h"

#include "http/wire.h"

namespace paceline {
namespace {

constexpr std::size_t most_connections = 128;
constexpr std::size_t most_unsent_bytes = 64 * mib;
constexpr std::size_t small_response = 64 * kib;
// For each of receiving a request, answering it, and sending the answer.
constexpr Duration stage_limit = 30s;

}  // namespace

class HttpServer::Connection final : private SocketWatcher {
 public:
  Connection(HttpServer& server, std::uint64_t id, std::unique_ptr<Socket> socket, Identity caller)
      : server_(server),
        id_(id),
        socket_(std::move(socket)),
        caller_(std::move(caller)),
        deadline_(server.loop_, [this] { close(); }) {
    socket_->watch(server.loop_, *this);
    enter(Stage::receiving);
  }

  bool is_receiving() const { return stage_ == Stage::receiving; }
  std::size_t held_bytes() const { return body_.size(); }

 private:
  enum class Stage : std::uint8_t { receiving, answering, sending };

  void enter(Stage stage) {
    stage_ = stage;
    deadline_.arm(stage_limit);
  }

  void close() { server_.connections_.erase(std::uint64_t{id_}); }

  void on_ready(Readiness /*readiness*/) override {
    if (stage_ == Stage::receiving) return receive();
    if (stage_ == Stage::sending) send();
  }

  // In a later turn, so that a client which pipelines cannot keep the loop to itself.
  void continue_soon() {
    server_.loop_.post(lifetime_.guard([this] { on_ready({}); }));
  }

  void receive() {
    auto request = parser_.next();
    if (!request) {
      keep_alive_ = wants_head_only_ = false;
      return respond(HttpResponse::error(HttpStatus::bad_request, request.error().message));
    }
    if (std::optional<HttpRequest>& whole = *request) {
      whole->caller = caller_;
      keep_alive_ = whole->keep_alive;
      wants_head_only_ = whole->method == "HEAD";
      enter(Stage::answering);
      return server_.handler_(
          *whole, lifetime_.guard([this](HttpResponse response) { respond(std::move(response)); }));
    }
    std::array<std::uint8_t, 8 * kib> buffer;
    const auto count = socket_->read(buffer);
    if (!count) return close();
    parser_.feed(std::span{buffer}.first(*count));
    if (*count > 0) continue_soon();
  }

  void respond(HttpResponse response) {
    if (response.body.size() > small_response && server_.unsent_bytes() > most_unsent_bytes)
      response = HttpResponse::error(HttpStatus::unavailable,
                                     "too many large replies are waiting for slow readers");
    head_ = head_of(response, keep_alive_);
    if (!wants_head_only_) body_ = std::move(response.body);
    sent_ = 0;
    enter(Stage::sending);
    continue_soon();
  }

  void send() {
    while (sent_ < head_.size() + body_.size()) {
      const std::size_t of_head = std::min(sent_, head_.size());
      const std::array parts{as_bytes(head_).subspan(of_head),
                             as_bytes(body_).subspan(sent_ - of_head)};
      const auto count = socket_->write(parts, false);
      if (!count) return close();
      if (*count == 0) return;
      sent_ += *count;
    }
    if (!keep_alive_) return close();
    std::string{}.swap(body_);
    enter(Stage::receiving);
    continue_soon();
  }

  HttpServer& server_;
  std::uint64_t id_;
  std::unique_ptr<Socket> socket_;
  Identity caller_;
  RequestParser parser_;
  Stage stage_ = Stage::receiving;
  bool keep_alive_ = false;
  bool wants_head_only_ = false;
  std::string head_;
  std::string body_;
  std::size_t sent_ = 0;
  Timer deadline_;
  Lifetime lifetime_;
};

HttpServer::HttpServer(Loop& loop, Handler handler, Doorman doorman)
    : loop_(loop), handler_(std::move(handler)), doorman_(std::move(doorman)) {}
HttpServer::~HttpServer() = default;

Result<> HttpServer::listen(const Endpoint& endpoint) {
  listener_ = TRY(loop_.listen(endpoint, [this](std::unique_ptr<Socket> socket) {
    if (!doorman_) return accept(std::move(socket), {});
    doorman_(std::move(socket), std::bind_front(&HttpServer::accept, this));
  }));
  return {};
}

void HttpServer::accept(std::unique_ptr<Socket> socket, Identity caller) {
  if (connections_.size() >= most_connections) {
    // Idle connections must not shut out a health check.
    const auto idle = std::ranges::find_if(
        connections_, [](const auto& entry) { return entry.second->is_receiving(); });
    if (idle == connections_.end()) return;
    connections_.erase(idle);
  }
  const std::uint64_t id = accepted_++;
  connections_[id] = std::make_unique<Connection>(*this, id, std::move(socket), std::move(caller));
}

std::size_t HttpServer::unsent_bytes() const {
  std::size_t bytes = 0;
  for (const auto& [id, connection] : connections_) bytes += connection->held_bytes();
  return bytes;
}

}  // namespace paceline
