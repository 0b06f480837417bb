#pragma once

#include <map>
#include <memory>

#include "base/limited_log.h"
#include "config/node_settings.h"
#include "io/socket.h"

namespace paceline {

// Counts a broker's clients against `max.connections` and `max.connections.per.ip`.
class ConnectionSeats {
 public:
  static Result<ConnectionSeats> make(const NodeSettings& settings, Logger& logger);
  explicit ConnectionSeats(Logger& logger) : log_(logger) {}

  // Null if there is none. It is free again once it is destroyed, on whichever thread.
  std::shared_ptr<void> take(const Socket& socket, Instant now);

 private:
  // Each seat holds a copy of two of these, so their use counts are the numbers of seats.
  using Counter = std::shared_ptr<char>;

  std::int64_t limit_for(const std::string& host) const;

  LimitedLog log_;
  std::int64_t most_ = 0;
  std::int64_t most_per_host_ = 0;
  std::vector<std::pair<std::string, std::int64_t>> overrides_;
  Counter all_ = std::make_shared<char>();
  std::map<std::string, Counter> by_host_;
  std::size_t sweep_at_size_ = 0;
};

}  // namespace paceline
