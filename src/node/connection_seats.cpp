#include "node/connection_seats.h"

#include "base/text.h"
#include "security/identity.h"

namespace paceline {

Result<ConnectionSeats> ConnectionSeats::make(const NodeSettings& settings, Logger& logger) {
  const SettingLayers layers = settings.layers();
  ConnectionSeats seats(logger);
  seats.most_ = layers.number("max.connections");
  seats.most_per_host_ = layers.number("max.connections.per.ip");
  for (const std::string& item : split_list(layers.text("max.connections.per.ip.overrides"))) {
    const std::size_t colon = item.rfind(':');
    const auto count =
        colon != std::string::npos ? parse_integer(trim(item.substr(colon + 1))) : std::nullopt;
    if (!count || *count < 0)
      return failure("max.connections.per.ip.overrides: {} is not ADDRESS:COUNT", quoted(item));
    const std::string host{trim(item.substr(0, colon))};
    if (!is_ip_address(host))
      logger.warn("max.connections.per.ip.overrides: {} is ignored, since it is not an IP address",
                  quoted(host));
    seats.overrides_.emplace_back(host, *count);
  }
  return seats;
}

std::int64_t ConnectionSeats::limit_for(const std::string& host) const {
  for (const auto& [address, limit] : overrides_) {
    if (is_same_address(address, host)) return limit;
  }
  return most_per_host_;
}

std::shared_ptr<void> ConnectionSeats::take(const Socket& socket, Instant now) {
  if (by_host_.size() >= sweep_at_size_) {
    std::erase_if(by_host_, [](const auto& entry) { return entry.second.use_count() == 1; });
    sweep_at_size_ = std::max<std::size_t>(2 * by_host_.size(), 64);
  }
  const std::string host = host_of(socket.peer_name());
  const Counter& of_host = by_host_.try_emplace(host, std::make_shared<char>()).first->second;
  const bool is_full = all_.use_count() > most_;
  if (!is_full && of_host.use_count() <= limit_for(host))
    return std::make_shared<std::pair<Counter, Counter>>(all_, of_host);
  log_.warn(now, "refusing a client at {}: {} is {}", host,
            is_full ? "max.connections" : "max.connections.per.ip",
            is_full ? most_ : limit_for(host));
  return nullptr;
}

}  // namespace paceline
