#include "cli/blocking_client.h"

#include "base/text.h"
#include "protocol/topic_name.h"

namespace paceline {

Result<> check_response(ErrorCode code, const std::optional<std::string>& message) {
  if (code == ErrorCode::none) return {};
  if (!message || message->empty()) return failure("the broker answered {}", name_of(code));
  return failure("{} ({})", *message, name_of(code));
}

Result<MetadataResponse> BlockingClient::fetch_metadata(MetadataRequest request) {
  auto metadata = wait_for<Result<MetadataResponse>>([&](auto done) {
    cluster_.fetch_metadata(std::move(request), {.total = 4s, .per_attempt = 3s}, done);
  });
  if (!metadata && metadata.error().code == std::errc::permission_denied)
    return std::unexpected(metadata.error());
  if (!metadata) {
    const bool was_dropped = metadata.error().message.starts_with("lost the connection");
    return failure("no broker is reachable: {}{}", metadata.error().message,
                   was_dropped ? "; if it expects TLS or SASL, give --command-config" : "");
  }
  TRY(check_response(metadata->error));
  return metadata;
}

Result<MetadataResponse> BlockingClient::fetch_all_topics() {
  return fetch_metadata({.allow_auto_creation = false});
}

Result<MetadataResponse> BlockingClient::fetch_brokers() {
  MetadataRequest request;
  request.topics.emplace();
  return fetch_metadata(std::move(request));
}

Result<MetadataResponse::Topic> BlockingClient::await_topic(const std::string& name,
                                                            bool auto_create) {
  if (const auto legal = check_topic_name(name); !legal)
    return failure("{}", legal.error().message);
  MetadataRequest request{.allow_auto_creation = auto_create};
  request.topics.emplace().push_back({.name = name});
  for (int tries_left = auto_create ? 60 : 10;; --tries_left) {
    MetadataResponse metadata = TRY(fetch_metadata(request));
    if (metadata.topics.empty()) return failure("the Metadata response lacks the topic");
    MetadataResponse::Topic& topic = metadata.topics.front();
    if (topic.error == ErrorCode::none && !topic.partitions.empty()) return std::move(topic);
    const bool unknown = topic.error == ErrorCode::unknown_topic_or_partition;
    if (unknown && tries_left == 0) return failure("topic {} does not exist", quoted(name));
    if (tries_left == 0 || !(unknown || topic.error == ErrorCode::leader_not_available)) {
      return failure("topic {} is unavailable: {}", quoted(name), name_of(topic.error));
    }
    pause(50ms);
  }
}

Instant BlockingClient::now() {
  return wait_for<Instant>([this](auto done) { done(loop_.now()); });
}

void BlockingClient::pause(Duration delay) {
  Timer timer(loop_, [this] { loop_.stop(); });
  timer.arm(delay);
  loop_.run();
}

}  // namespace paceline
