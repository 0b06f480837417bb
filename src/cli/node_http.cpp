#include "cli/node_http.h"

#include "base/text.h"
#include "platform/process.h"

namespace paceline {
namespace {

std::vector<std::string> own_host_names(const NodeSettings& settings) {
  std::vector<std::string> hosts = split_list(settings.layers().text("http.allowed.hosts"));
  hosts.push_back(host_name());
  hosts.push_back(settings.http_listener->bind.host);
  for (const ListenerSettings& listener : settings.listeners)
    hosts.push_back(listener.advertised.host);
  return hosts;
}

}  // namespace

NodeHttp::NodeHttp(Loop& loop, Loop& control, Logger& logger, const Node& node)
    : loop_(loop),
      control_(control),
      node_(node),
      patience_(loop,
                [this] { answer_waiters(failure("the node's control loop does not answer")); }),
      collector_(
          loop,
          [this](Loop& /*loop*/, const Endpoint& endpoint, Connected done) {
            return connect_as_node(endpoint, std::move(done));
          },
          [this](Callback<std::optional<Image>> done) {
            ask_control_loop(
                [done = std::move(done)](const Result<std::optional<Image>>& image) mutable {
                  done(image.value_or(std::nullopt));
                });
          }),
      router_(own_host_names(node.settings())),
      cluster_routes_(loop, collector_, router_, false),
      node_routes_(loop, collector_, router_, node.settings().id, node.settings().is_broker),
      gate_(loop, logger, node.settings(), node.security()),
      admissions_({loop, logger, node.security()}),
      server_(loop, std::bind_front(&NodeHttp::handle, this),
              [this](std::unique_ptr<Socket> socket, Admissions::Admitted done) {
                constexpr std::size_t most_handshakes = 32;
                if (admissions_.size() >= most_handshakes) admissions_.drop_oldest();
                admissions_.admit(*node_.settings().http_listener, std::move(socket),
                                  std::move(done));
              }) {
  router_.get("/healthz", [this](const Query& /*query*/, Respond& respond) -> Result<> {
    ask_control_loop(
        [respond = std::move(respond)](const Result<std::optional<Image>>& answer) mutable {
          respond(answer ? HttpResponse{.body = "alive\n"}
                         : HttpResponse::error(HttpStatus::unavailable, answer.error().message));
        });
    return {};
  });
}

void NodeHttp::handle(const HttpRequest& request, Respond respond) {
  if (!gate_.guards(request)) return router_.handle(request, std::move(respond));
  ask_control_loop([this, request, respond = std::move(respond)](
                       const Result<std::optional<Image>>& /*answer*/) mutable {
    router_.handle(request, std::move(respond),
                   [this](const HttpRequest& checked) { return gate_.check(checked, latest_); });
  });
}

std::shared_ptr<void> NodeHttp::connect_as_node(const Endpoint& endpoint, Connected done) {
  // A broker that this node does not know of yet is taken to be secured as this node would be.
  const ListenerSecurity& own = node_.settings().to_brokers;
  BrokerDescription target{.peer_tls = own.tls.has_value(),
                           .peer_mechanism = own.login.value_or(Login{}).mechanism};
  latest_.value_or(Image{}).for_each_broker([&](const BrokerRecord& broker) {
    if (peer_endpoint_of(broker) == endpoint) target = broker.description;
  });
  return connect_by(node_.security().to_broker(target), loop_, endpoint, std::move(done));
}

void NodeHttp::ask_control_loop(Callback<Result<std::optional<Image>>> done) {
  waiters_.push_back(std::move(done));
  patience_.arm_within(2s);
  // One question at a time, or they would pile up behind a loop that is stuck.
  if (std::exchange(is_asking_, true)) return;
  control_.post([this] {
    loop_.post([this, image = node_.metadata()] {
      if (image) latest_ = image;
      is_asking_ = false;
      answer_waiters(image);
    });
  });
}

void NodeHttp::answer_waiters(const Result<std::optional<Image>>& answer) {
  patience_.cancel();
  for (auto& waiter : std::exchange(waiters_, {})) waiter(answer);
}

}  // namespace paceline
