#pragma once

#include <sys/socket.h>

#include <vector>

#include "base/endpoint.h"

namespace paceline {

struct SocketAddress {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;

  static SocketAddress local_end_of(int socket);
  static SocketAddress remote_end_of(int socket);

  int family() const { return storage.ss_family; }
  const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&storage); }
  sockaddr* get() { return reinterpret_cast<sockaddr*>(&storage); }
  Endpoint endpoint() const;
};

enum class Lookup : std::uint8_t { numeric_only, may_block };

// An IPv4 address comes first, as in Java, so that "localhost" means the same to a Kafka
// client. An empty host is every interface.
Result<std::vector<SocketAddress>> resolve(const Endpoint& endpoint, Lookup lookup);

}  // namespace paceline
