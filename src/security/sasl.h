#pragma once

#include "security/user_directory.h"

namespace paceline {

// The two ends of a SASL exchange. They see only tokens, and no error quotes one.

class SaslServer {
 public:
  // The mechanism must be one that is supported.
  SaslServer(std::string_view mechanism, const UserDirectory& users);

  // Gives the token to send back.
  Result<std::string> answer(const Access& access, std::string_view token);

  bool is_complete() const { return is_complete_; }
  const std::string& user() const { return user_; }  // Only a claim, until it is complete.

 private:
  Result<std::string> answer_plain(const Access& access, std::string_view token);
  Result<std::string> challenge(const Access& access, std::string_view token);
  Result<std::string> check_proof(std::string_view token);

  const UserDirectory& users_;
  std::optional<ScramMechanism> scram_;
  std::string user_;
  bool is_complete_ = false;
  std::optional<ScramCredential> credential_;
  std::string header_;
  std::string nonce_;
  std::string transcript_;
};

class SaslClient {
 public:
  explicit SaslClient(Login login);

  std::string first_token();
  // Gives the next token, or nothing once the server has been found genuine.
  Result<std::optional<std::string>> answer(std::string_view token);

 private:
  Login login_;
  std::optional<ScramMechanism> scram_;
  std::string nonce_;
  std::string transcript_;
  std::string server_signature_;
};

}  // namespace paceline
