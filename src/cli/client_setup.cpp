#include "cli/client_setup.h"

#include <set>

#include "base/ranges.h"
#include "base/text.h"
#include "config/setting_layers.h"
#include "platform/process.h"
#include "platform/terminal.h"
#include "transport/secure_connector.h"

namespace paceline {
namespace {

Result<std::vector<Endpoint>> parse_bootstrap_servers(std::string_view list) {
  std::vector<Endpoint> endpoints;
  for (std::string_view entry : split_list(list)) {
    if (const std::size_t end = entry.find("://");
        SecurityProtocol::parse(entry.substr(0, end)) && end != std::string_view::npos)
      entry.remove_prefix(end + 3);
    endpoints.push_back(TRY(Endpoint::parse(entry)));
    if (endpoints.back().host.empty()) return failure("{} has no host", quoted(entry));
  }
  if (endpoints.empty()) return failure("--bootstrap-server needs HOST:PORT");
  return endpoints;
}

Result<Login> read_login(const SettingLookup& lookup, const Properties& file) {
  const std::string* mechanism = find_in(file, "sasl.mechanism");
  if (mechanism == nullptr) return failure("sasl.mechanism is not set");
  TRY(check_mechanism("sasl.mechanism", *mechanism));
  Properties options = TRY(parse_jaas(lookup("sasl.jaas.config")));
  if (options["username"].empty() || options["password"].empty())
    return failure("sasl.jaas.config needs a username and a password");
  return Login{*mechanism, options["username"], options["password"]};
}

Result<ClientOptions> read_client_options(std::string_view text) {
  const Properties file = TRY(parse_properties(text));
  std::set<std::string, std::less<>> heeded{"security.protocol", "client.id",
                                            "bootstrap.servers", "sasl.mechanism",
                                            "ssl.keystore.type", "ssl.truststore.type"};
  const SettingLookup lookup = [&](std::string_view name) {
    heeded.emplace(name);
    return std::string{SettingLayers{.file = &file}.text(name)};
  };
  ClientOptions options;
  if (const std::string* id = find_in(file, "client.id")) options.client_id = *id;
  const std::string* name = find_in(file, "security.protocol");
  const auto protocol = SecurityProtocol::parse(name != nullptr ? *name : "PLAINTEXT");
  if (!protocol)
    return failure("security.protocol must be PLAINTEXT, SSL, SASL_PLAINTEXT or SASL_SSL");

  std::shared_ptr<TlsContext> tls;
  std::optional<Login> login;
  if (protocol->tls) {
    TlsSettings settings = TRY(read_tls_settings(lookup));
    tls = TRY(TlsContext::load(std::move(settings), read_text_file));
  }
  if (protocol->sasl) login = TRY(read_login(lookup, file));
  options.connector = secure_connector(std::move(tls), std::move(login));

  // One file often serves Kafka's tools and applications too, so these are no error.
  std::vector<std::string> ignored;
  for (const auto& [key, value] : file) {
    if (!heeded.contains(key)) ignored.push_back(key);
  }
  if (!ignored.empty())
    write_complaint("these settings of --command-config have no effect: " + join(ignored, ", "));
  return options;
}

}  // namespace

Result<ClientSetup> load_client_setup(const Bootstrap& bootstrap) {
  ClientSetup setup{TRY(parse_bootstrap_servers(bootstrap.servers))};
  if (!bootstrap.command_config) return setup;
  auto options = read_client_options(TRY(read_text_file(*bootstrap.command_config)));
  if (!options) return failure("{}: {}", *bootstrap.command_config, options.error().message);
  setup.options = std::move(*options);
  return setup;
}

}  // namespace paceline
