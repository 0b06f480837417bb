#include "config/security_settings.h"

#include "base/ranges.h"
#include "base/text.h"

namespace paceline {
namespace {

constexpr std::string_view jaas_blanks = " \t\r\n";

// A word, a string in quotes, "=" or ";". Empty at the end, and at a quote that is not closed.
std::optional<std::string> take_jaas_token(std::string_view& rest) {
  rest.remove_prefix(std::min(rest.find_first_not_of(jaas_blanks), rest.size()));
  if (rest.empty()) return std::nullopt;
  const char first = rest.front();
  if (first != '"' && first != '\'') {
    const std::size_t length =
        std::clamp<std::size_t>(rest.find_first_of(" \t\r\n=;"), 1, rest.size());
    return std::string{std::exchange(rest, rest.substr(length)).substr(0, length)};
  }
  std::string token;
  for (std::size_t i = 1; i < rest.size(); ++i) {
    if (rest[i] == first) {
      rest.remove_prefix(i + 1);
      return token;
    }
    if (rest[i] == '\\' && i + 1 < rest.size()) ++i;
    token += rest[i];
  }
  return std::nullopt;
}

}  // namespace

std::optional<SecurityProtocol> SecurityProtocol::parse(std::string_view name) {
  const std::string upper = to_upper(name);
  if (!contains(split_list("PLAINTEXT,SSL,SASL_PLAINTEXT,SASL_SSL"), upper)) return std::nullopt;
  return SecurityProtocol{upper.ends_with("SSL"), upper.starts_with("SASL")};
}

Result<TlsSettings> read_tls_settings(const SettingLookup& lookup) {
  const std::string key_password = lookup("ssl.key.password");
  TlsSettings tls{
      .identity = {lookup("ssl.keystore.location"),
                   lookup("ssl.keystore.key") + lookup("ssl.keystore.certificate.chain"),
                   lookup("ssl.keystore.password")},
      .trust = {lookup("ssl.truststore.location"), lookup("ssl.truststore.certificates"),
                lookup("ssl.truststore.password")},
      .protocols = split_list(lookup("ssl.enabled.protocols")),
      .ciphers = split_list(lookup("ssl.cipher.suites")),
      .checks_host = !lookup("ssl.endpoint.identification.algorithm").empty(),
      .mapping_rules = lookup("ssl.principal.mapping.rules")};
  if (tls.identity.password.empty()) tls.identity.password = key_password;
  if (!tls.identity.location.empty() && !tls.identity.text.empty())
    return failure("give ssl.keystore.location or ssl.keystore.key, not both");
  if (!tls.trust.location.empty() && !tls.trust.text.empty())
    return failure("give ssl.truststore.location or ssl.truststore.certificates, not both");
  // Files that were written for Java often name older ones too, which it also leaves unused.
  std::erase_if(tls.protocols,
                [](const std::string& name) { return name != "TLSv1.2" && name != "TLSv1.3"; });
  if (tls.protocols.empty()) return failure("ssl.enabled.protocols must have TLSv1.2 or TLSv1.3");

  const std::string client_auth = to_lower(lookup("ssl.client.auth"));
  if (client_auth == "required") {
    tls.client_auth = ClientAuth::required;
  } else if (client_auth == "requested") {
    tls.client_auth = ClientAuth::requested;
  } else if (client_auth != "none") {
    return failure("ssl.client.auth must be required, requested or none, not {}",
                   quoted(client_auth));
  }
  return tls;
}

Result<> check_mechanism(std::string_view setting, std::string_view mechanism) {
  if (mechanism == plain_mechanism || mechanism == "SCRAM-SHA-256" || mechanism == "SCRAM-SHA-512")
    return {};
  return failure("{} has {}, but Paceline supports only PLAIN, SCRAM-SHA-256 and SCRAM-SHA-512",
                 setting, quoted(mechanism));
}

Result<Properties> parse_jaas(std::string_view text) {
  Properties options;
  if (trim(text).empty()) return options;
  const auto malformed = failure("sasl.jaas.config must be: MODULE required KEY=\"VALUE\" ...;");
  const auto module = take_jaas_token(text);
  if (!module || !take_jaas_token(text)) return malformed;
  if (!module->ends_with(".PlainLoginModule") && !module->ends_with(".ScramLoginModule"))
    return failure("sasl.jaas.config must name Kafka's PlainLoginModule or ScramLoginModule");
  for (auto key = take_jaas_token(text); key != ";"; key = take_jaas_token(text)) {
    if (!key || take_jaas_token(text) != "=") return malformed;
    const auto value = take_jaas_token(text);
    if (!value) return malformed;
    options[*key] = *value;
  }
  if (!trim(text).empty()) return malformed;
  return options;
}

}  // namespace paceline
