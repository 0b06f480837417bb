#include "security/identity.h"

#include <openssl/x509v3.h>
#include <memory>

#include "base/endpoint.h"
#include "base/text.h"

namespace paceline {
namespace {

using AddressBytes = std::unique_ptr<ASN1_OCTET_STRING, decltype(&ASN1_OCTET_STRING_free)>;

AddressBytes parse_address(const std::string& text) {
  return {a2i_IPADDRESS(text.c_str()), ASN1_OCTET_STRING_free};
}

}  // namespace

std::string Identity::describe() const {
  return fmt::format("{} from {}", quoted(principal), host);
}

std::string host_of(std::string_view peer_name) {
  const std::string host =
      Endpoint::parse(peer_name).value_or(Endpoint{std::string{peer_name}}).host;
  constexpr std::string_view mapped = "::ffff:";
  return host.starts_with(mapped) && host.contains('.') ? host.substr(mapped.size()) : host;
}

bool is_same_address(const std::string& one, const std::string& other) {
  if (one == other || !one.contains(':')) return one == other;
  const AddressBytes first = parse_address(one);
  const AddressBytes second = parse_address(other);
  return first && second && ASN1_OCTET_STRING_cmp(first.get(), second.get()) == 0;
}

bool is_ip_address(const std::string& text) { return parse_address(text) != nullptr; }

}  // namespace paceline
