#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "config/properties.h"

namespace paceline {

// Kafka's settings for TLS and SASL, which are the same for a listener and for a client.

inline constexpr std::string_view plain_mechanism = "PLAIN";

enum class ClientAuth : std::uint8_t { none, requested, required };

// A file, or PEM text that stands in the settings themselves.
struct KeyMaterial {
  std::string location;
  std::string text;
  std::string password;

  bool empty() const { return location.empty() && text.empty(); }
};

struct TlsSettings {
  KeyMaterial identity;
  KeyMaterial trust;
  ClientAuth client_auth = ClientAuth::none;
  std::vector<std::string> protocols;
  std::vector<std::string> ciphers;
  bool checks_host = true;
  std::string mapping_rules;
};

struct Login {
  std::string mechanism;
  std::string user;
  std::string password;
};

struct SecurityProtocol {
  bool tls = false;
  bool sasl = false;

  static std::optional<SecurityProtocol> parse(std::string_view name);
};

// Gives a setting's value, or its default.
using SettingLookup = std::function<std::string(std::string_view name)>;

Result<TlsSettings> read_tls_settings(const SettingLookup& lookup);
Result<> check_mechanism(std::string_view setting, std::string_view mechanism);

// The options of the one login module in `sasl.jaas.config`. No error quotes the text.
Result<Properties> parse_jaas(std::string_view text);

}  // namespace paceline
