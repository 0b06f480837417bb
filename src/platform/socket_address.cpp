#include "platform/socket_address.h"

#include <netdb.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "base/text.h"

namespace paceline {

SocketAddress SocketAddress::local_end_of(int socket) {
  SocketAddress address;
  ::getsockname(socket, address.get(), &address.length);
  return address;
}

SocketAddress SocketAddress::remote_end_of(int socket) {
  SocketAddress address;
  ::getpeername(socket, address.get(), &address.length);
  return address;
}

Endpoint SocketAddress::endpoint() const {
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  ::getnameinfo(get(), length, host.data(), host.size(), port.data(), port.size(),
                NI_NUMERICHOST | NI_NUMERICSERV);
  return {host.data(), static_cast<std::uint16_t>(parse_integer(port.data()).value_or(0))};
}

Result<std::vector<SocketAddress>> resolve(const Endpoint& endpoint, Lookup lookup) {
  const bool everywhere = endpoint.host.empty();
  const addrinfo hints{.ai_flags = AI_NUMERICSERV | (everywhere ? AI_PASSIVE : 0) |
                                   (lookup == Lookup::numeric_only ? AI_NUMERICHOST : 0),
                       .ai_socktype = SOCK_STREAM};
  addrinfo* first = nullptr;
  const int status = ::getaddrinfo(everywhere ? nullptr : endpoint.host.c_str(),
                                   std::to_string(endpoint.port).c_str(), &hints, &first);
  if (status != 0) return failure("cannot resolve {}: {}", endpoint.host, ::gai_strerror(status));
  std::vector<SocketAddress> addresses;
  for (const addrinfo* entry = first; entry != nullptr; entry = entry->ai_next) {
    SocketAddress& address = addresses.emplace_back();
    address.length = entry->ai_addrlen;
    std::memcpy(&address.storage, entry->ai_addr, entry->ai_addrlen);
  }
  ::freeaddrinfo(first);
  // For every interface IPv6 leads, because that socket takes IPv4 connections too.
  const int preferred = everywhere ? AF_INET6 : AF_INET;
  const auto first_choice = std::ranges::find(addresses, preferred, &SocketAddress::family);
  if (first_choice != addresses.end())
    std::rotate(addresses.begin(), first_choice, first_choice + 1);
  return addresses;
}

}  // namespace paceline
