#pragma once

#include <string>

namespace paceline {

// Who is at the other end of a connection.
struct Identity {
  std::string principal = "User:ANONYMOUS";
  std::string host;  // An IP address.

  std::string_view user() const {
    return std::string_view{principal}.substr(principal.find(':') + 1);
  }
  // Safe for a log.
  std::string describe() const;
};

inline std::string principal_of(std::string_view user) { return std::string{"User:"}.append(user); }

// From "address:port". An IPv4 client of an IPv6 socket gets its usual form.
std::string host_of(std::string_view peer_name);

// Whether both are the same IP address, however they are spelt.
bool is_same_address(const std::string& one, const std::string& other);
bool is_ip_address(const std::string& text);

}  // namespace paceline
