#include "security/sasl.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>

#include "base/text.h"
#include "security/scram.h"

namespace paceline {
namespace {

std::vector<std::string> fields_of(std::string_view token, char separator) {
  return absl::StrSplit(std::string{token}, separator);
}

// The value of "k=value" at that place.
std::optional<std::string> attribute_at(const std::vector<std::string>& fields, std::size_t place,
                                        char key) {
  if (place >= fields.size() || !fields[place].starts_with(std::string{key, '='}))
    return std::nullopt;
  return fields[place].substr(2);
}

std::optional<std::string> from_base64(const std::optional<std::string>& text) {
  std::string bytes;
  return text && absl::Base64Unescape(*text, &bytes) ? std::optional{bytes} : std::nullopt;
}

std::string exclusive_or(std::string one, std::string_view other) {
  for (std::size_t i = 0; i < std::min(one.size(), other.size()); ++i)
    one[i] = static_cast<char>(one[i] ^ other[i]);
  return one;
}

std::unexpected<Error> malformed_token() { return failure("the SASL message is malformed"); }
std::unexpected<Error> wrong_password() { return failure("invalid user name or password"); }
std::unexpected<Error> acting_for_another() { return failure("a user cannot act for another"); }

}  // namespace

SaslServer::SaslServer(std::string_view mechanism, const UserDirectory& users)
    : users_(users), scram_(scram_mechanism_named(mechanism)) {}

Result<std::string> SaslServer::answer(const Access& access, std::string_view token) {
  if (!scram_) return answer_plain(access, token);
  return credential_ ? check_proof(token) : challenge(access, token);
}

Result<std::string> SaslServer::answer_plain(const Access& access, std::string_view token) {
  const auto fields = fields_of(token, '\0');
  if (fields.size() != 3 || fields[1].empty() || fields[2].empty()) return malformed_token();
  user_ = fields[1];
  if (!fields[0].empty() && fields[0] != user_) return acting_for_another();
  if (!users_.accepts(access, user_, fields[2])) return wrong_password();
  is_complete_ = true;
  return "";
}

Result<std::string> SaslServer::challenge(const Access& access, std::string_view token) {
  const auto fields = fields_of(token, ',');
  const auto name = attribute_at(fields, 2, 'n');
  const auto nonce = attribute_at(fields, 3, 'r');
  if (!name || !nonce || name->empty() || nonce->empty() || (fields[0] != "n" && fields[0] != "y"))
    return malformed_token();
  user_ = absl::StrReplaceAll(*name, {{"=2C", ","}, {"=3D", "="}});
  if (!fields[1].empty() && attribute_at(fields, 1, 'a') != name) return acting_for_another();

  credential_ = users_.credential_of(access, user_, *scram_);
  header_ = fmt::format("{},{},", fields[0], fields[1]);
  nonce_ = *nonce + random_secret();
  std::string reply = fmt::format("r={},s={},i={}", nonce_, absl::Base64Escape(credential_->salt),
                                  credential_->iterations);
  transcript_ = fmt::format("{},{},", token.substr(header_.size()), reply);
  return reply;
}

Result<std::string> SaslServer::check_proof(std::string_view token) {
  const auto fields = fields_of(token, ',');
  const auto nonce = attribute_at(fields, 1, 'r');
  const auto proof = from_base64(attribute_at(fields, fields.size() - 1, 'p'));
  // librdkafka before 2.6.1 puts its own nonce in front once more.
  if (from_base64(attribute_at(fields, 0, 'c')) != header_ || !nonce || !nonce->ends_with(nonce_) ||
      !proof)
    return malformed_token();
  transcript_ += token.substr(0, token.rfind(','));
  const std::string client_key =
      exclusive_or(*proof, scram_hmac(*scram_, credential_->stored_key, transcript_));
  if (!is_same_secret(scram_hash(*scram_, client_key), credential_->stored_key))
    return wrong_password();
  is_complete_ = true;
  return "v=" + absl::Base64Escape(scram_hmac(*scram_, credential_->server_key, transcript_));
}

SaslClient::SaslClient(Login login)
    : login_(std::move(login)), scram_(scram_mechanism_named(login_.mechanism)) {}

std::string SaslClient::first_token() {
  if (!scram_) return fmt::format("{0}{1}{0}{2}", '\0', login_.user, login_.password);
  nonce_ = random_secret();
  transcript_ = fmt::format("n={},r={}",
                            absl::StrReplaceAll(login_.user, {{",", "=2C"}, {"=", "=3D"}}), nonce_);
  return "n,," + transcript_;
}

Result<std::optional<std::string>> SaslClient::answer(std::string_view token) {
  if (!scram_) return std::nullopt;
  const auto fields = fields_of(token, ',');
  if (!server_signature_.empty()) {
    if (from_base64(attribute_at(fields, 0, 'v')) != server_signature_)
      return failure("the server does not know the password");
    return std::nullopt;
  }
  const auto nonce = attribute_at(fields, 0, 'r');
  const auto salt = from_base64(attribute_at(fields, 1, 's'));
  const std::int64_t rounds = parse_integer(attribute_at(fields, 2, 'i').value_or("")).value_or(0);
  if (!nonce || !nonce->starts_with(nonce_) || !salt || rounds < fewest_scram_iterations ||
      rounds > most_scram_iterations)
    return malformed_token();

  const auto iterations = static_cast<std::int32_t>(rounds);
  const std::string salted = salt_password(*scram_, login_.password, *salt, iterations);
  const ScramCredential credential = credential_from(*scram_, salted, *salt, iterations);
  const std::string reply = "c=biws,r=" + *nonce;
  transcript_ += fmt::format(",{},{}", token, reply);
  server_signature_ = scram_hmac(*scram_, credential.server_key, transcript_);
  const std::string proof = exclusive_or(scram_hmac(*scram_, salted, "Client Key"),
                                         scram_hmac(*scram_, credential.stored_key, transcript_));
  return reply + ",p=" + absl::Base64Escape(proof);
}

}  // namespace paceline
