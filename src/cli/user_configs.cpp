#include "cli/user_configs.h"

#include "base/text.h"
#include "cli/blocking_client.h"
#include "cli/json_output.h"
#include "cli/key_value.h"
#include "protocol/alter_client_quotas.h"
#include "protocol/alter_user_scram_credentials.h"
#include "protocol/describe_client_quotas.h"
#include "protocol/describe_user_scram_credentials.h"
#include "security/scram.h"

namespace paceline {
namespace {

using Selector = std::vector<DescribeClientQuotasRequest::Component>;

Result<Selector> select_clients(const ConfigsOptions& options) {
  if (options.topic || options.broker || options.broker_defaults)
    return failure("users and clients cannot be combined with topics or brokers");
  if (options.entity_names.size() > options.entity_types.size())
    return failure("each --entity-name and --entity-default needs an --entity-type");
  Selector selector;
  const auto add = [&](const std::string& type,
                       const std::optional<std::string>* name) -> Result<> {
    if (type != "users" && type != "clients")
      return failure("users and clients cannot be combined with {}", quoted(type));
    selector.push_back({type == "users" ? "user" : "client-id", QuotaMatch::any});
    if (name != nullptr)
      selector.back() = {selector.back().type, *name ? QuotaMatch::named : QuotaMatch::fallback,
                         *name};
    return {};
  };
  for (std::size_t i = 0; i < options.entity_types.size(); ++i)
    TRY(add(options.entity_types[i],
            i < options.entity_names.size() ? &options.entity_names[i] : nullptr));
  for (const auto& [type, name] : options.named_entities) TRY(add(type, &name));
  return selector;
}

std::string label_of(const std::vector<QuotaEntityPart>& entity) {
  std::vector<std::string> parts;
  for (const auto& [type, name] : entity) {
    const std::string kind = type == "user" ? "user-principal" : printable(type);
    parts.push_back(name ? fmt::format("{} '{}'", kind, printable(*name)) : "the default " + kind);
  }
  return join(parts, ", ");
}

Json entity_json(const std::vector<QuotaEntityPart>& entity) {
  Json json = Json::object();
  for (const auto& [type, name] : entity) json[type] = name;
  return json;
}

// The text is "iterations=8192,password=secret". Only the salted password leaves this process.
Result<AlterUserScramCredentialsRequest::Upsertion> upsertion_of(const std::string& user,
                                                                 ScramMechanism mechanism,
                                                                 std::string_view text) {
  std::optional<std::int64_t> iterations = fewest_scram_iterations;
  if (constexpr std::string_view key = "iterations="; text.starts_with(key) && text.contains(',')) {
    iterations = parse_integer(text.substr(key.size(), text.find(',') - key.size()));
    text.remove_prefix(text.find(',') + 1);
  }
  constexpr std::string_view key = "password=";
  if (!text.starts_with(key) || text == key)
    return failure("write {}=[password=SECRET] or [iterations=N,password=SECRET]",
                   name_of(mechanism));
  if (!iterations || *iterations < fewest_scram_iterations || *iterations > most_scram_iterations)
    return failure("iterations must be from {} to {}", fewest_scram_iterations,
                   most_scram_iterations);
  const std::string salt = random_secret();
  const auto rounds = static_cast<std::int32_t>(*iterations);
  return AlterUserScramCredentialsRequest::Upsertion{
      user, mechanism, rounds, Bytes::copy_of(as_bytes(salt)),
      Bytes::copy_of(as_bytes(salt_password(mechanism, text.substr(key.size()), salt, rounds)))};
}

struct ClientChanges {
  AlterUserScramCredentialsRequest passwords;
  AlterClientQuotasRequest::Entry quotas;
};

Result<ClientChanges> parse_client_changes(const Selector& selector,
                                           const ConfigsOptions& options) {
  ClientChanges changes;
  for (const auto& [type, match, name] : selector) {
    if (match == QuotaMatch::any)
      return failure("--alter requires --entity-name or --entity-default");
    changes.quotas.entity.push_back({type, name});
  }
  const std::string user = selector.front().name.value_or("");
  for (const std::string& list : options.deletions) {
    for (const std::string& key : split_list(list)) {
      const auto mechanism = scram_mechanism_named(key);
      mechanism ? changes.passwords.deletions.push_back({user, *mechanism})
                : changes.quotas.changes.push_back({key, 0, true});
    }
  }
  for (const std::string& list : options.additions) {
    for (const auto& [key, value] : TRY(parse_additions(list))) {
      if (const auto mechanism = scram_mechanism_named(key)) {
        changes.passwords.upsertions.push_back(TRY(upsertion_of(user, *mechanism, value)));
      } else if (const auto rate = parse_integer(trim(value))) {
        changes.quotas.changes.push_back({key, static_cast<double>(*rate)});
      } else {
        return failure("{} is neither SCRAM-SHA-256, SCRAM-SHA-512 nor a quota with a whole number",
                       quoted(key));
      }
    }
  }
  return changes;
}

Result<> alter_clients(BlockingClient& client, const Selector& selector,
                       const ConfigsOptions& options) {
  const auto [passwords, quotas] = TRY(parse_client_changes(selector, options));
  const bool has_passwords = passwords != AlterUserScramCredentialsRequest{};
  if (has_passwords == !quotas.changes.empty())
    return failure(
        "--alter needs --add-config or --delete-config, for passwords or for quotas but not both");
  if (has_passwords &&
      (selector.size() != 1 || selector.front().type != "user" || !selector.front().name))
    return failure("a password belongs to one user, who must be named");

  TRY(client.fetch_brokers());
  if (has_passwords) {
    for (const auto& user : TRY(client.change(passwords)).users)
      TRY(check_response(user.error, user.message));
  } else {
    for (const auto& entry : TRY(client.change(AlterClientQuotasRequest{{quotas}})).entries)
      TRY(check_response(entry.error, entry.message));
  }
  options.json
      ? print_json({{"entity", entity_json(quotas.entity)}})
      : write_output(fmt::format("Completed updating config for {}.\n", label_of(quotas.entity)));
  return {};
}

// Adds to both forms of the output.
Result<> describe_passwords(BlockingClient& client, const std::optional<std::string>& name,
                            std::string& text, Json& users) {
  DescribeUserScramCredentialsRequest request;
  if (name) request.users.emplace().push_back({*name});
  const auto response = TRY(client.query(request));
  TRY(check_response(response.error, response.message));
  for (const auto& user : response.users) {
    if (user.error == ErrorCode::resource_not_found) continue;
    TRY(check_response(user.error, user.message));
    std::vector<std::string> parts;
    Json iterations = Json::object();
    for (const auto& [mechanism, count] : user.credentials) {
      parts.push_back(fmt::format("{}=iterations={}", name_of(mechanism), count));
      iterations[std::string{name_of(mechanism)}] = count;
    }
    text += fmt::format("SCRAM credential configs for {} are {}\n", label_of({{"user", user.name}}),
                        join(parts, ", "));
    users.push_back({{"name", user.name}, {"iterations", std::move(iterations)}});
  }
  return {};
}

Result<> describe_clients(BlockingClient& client, const Selector& selector,
                          const ConfigsOptions& options) {
  TRY(client.fetch_brokers());
  const auto response = TRY(client.query(DescribeClientQuotasRequest{selector, true}));
  TRY(check_response(response.error, response.message));
  std::string text;
  Json report{{"quotas", Json::array()}, {"users", Json::array()}};
  for (const auto& [entity, values] :
       response.entries.value_or(std::vector<DescribeClientQuotasResponse::Entry>{})) {
    std::vector<std::string> parts;
    Json rates = Json::object();
    for (const auto& [key, value] : values) {
      parts.push_back(fmt::format("{}={:.1f}", printable(key), value));
      rates[key] = value;
    }
    text += fmt::format("Quota configs for {} are {}\n", label_of(entity), join(parts, ", "));
    report["quotas"].push_back({{"entity", entity_json(entity)}, {"values", std::move(rates)}});
  }
  if (const auto& first = selector.front();
      selector.size() == 1 && first.type == "user" && first.match != QuotaMatch::fallback)
    TRY(describe_passwords(client, first.name, text, report["users"]));
  options.json ? print_json(report) : write_output(text);
  return {};
}

}  // namespace

bool is_about_users_or_clients(const ConfigsOptions& options) {
  return !options.named_entities.empty() || contains(options.entity_types, "users") ||
         contains(options.entity_types, "clients");
}

Result<> configure_users_or_clients(EpollLoop& loop, const ConfigsOptions& options) {
  const Selector selector = TRY(select_clients(options));
  BlockingClient client(loop, TRY(load_client_setup(options.bootstrap)));
  return options.alter ? alter_clients(client, selector, options)
                       : describe_clients(client, selector, options);
}

}  // namespace paceline
