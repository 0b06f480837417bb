#include "cli/node_http.h"

#include "base/text.h"
#include "platform/process.h"

namespace paceline {
namespace {

std::vector<std::string> own_host_names(const NodeSettings& settings) {
  std::vector<std::string> hosts = split_list(settings.layers().text("http.allowed.hosts"));
  hosts.push_back(host_name());
  hosts.push_back(settings.http_listener->host);
  for (const ListenerSettings& listener : settings.listeners)
    hosts.push_back(listener.advertised.host);
  return hosts;
}

}  // namespace

NodeHttp::NodeHttp(Loop& loop, Loop& control, const NodeSettings& settings,
                   std::function<std::optional<Image>()> metadata)
    : loop_(loop),
      control_(control),
      metadata_(std::move(metadata)),
      patience_(loop,
                [this] { answer_waiters(failure("the node's control loop does not answer")); }),
      collector_(loop,
                 [this](Callback<std::optional<Image>> done) {
                   ask_control_loop(
                       [done = std::move(done)](const Result<std::optional<Image>>& image) mutable {
                         done(image.value_or(std::nullopt));
                       });
                 }),
      router_(own_host_names(settings)),
      cluster_routes_(loop, collector_, router_, false),
      node_routes_(loop, collector_, router_, settings.id, settings.is_broker),
      server_(loop, [this](const HttpRequest& request, Respond respond) {
        router_.handle(request, std::move(respond));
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

void NodeHttp::ask_control_loop(Callback<Result<std::optional<Image>>> done) {
  waiters_.push_back(std::move(done));
  patience_.arm_within(2s);
  // One question at a time, or they would pile up behind a loop that is stuck.
  if (std::exchange(is_asking_, true)) return;
  control_.post([this] {
    loop_.post([this, image = metadata_()] {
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
