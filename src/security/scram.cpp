#include "security/scram.h"

#include <absl/strings/escaping.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/rand.h>

namespace paceline {
namespace {

const EVP_MD* digest_of(ScramMechanism mechanism) {
  return mechanism == ScramMechanism::sha_256 ? EVP_sha256() : EVP_sha512();
}

// `compute` fills a digest, and says whether it could.
template <typename Compute>
std::string computed_digest(ScramMechanism mechanism, Compute compute) {
  std::string digest(static_cast<std::size_t>(EVP_MD_get_size(digest_of(mechanism))), '\0');
  const bool is_done = compute(reinterpret_cast<unsigned char*>(digest.data()));
  INVARIANT(is_done, "OpenSSL cannot compute {}", name_of(mechanism));
  return digest;
}

}  // namespace

std::optional<ScramMechanism> scram_mechanism_named(std::string_view name) {
  for (const ScramMechanism mechanism : {ScramMechanism::sha_256, ScramMechanism::sha_512}) {
    if (name == name_of(mechanism)) return mechanism;
  }
  return std::nullopt;
}

std::string_view name_of(ScramMechanism mechanism) {
  if (mechanism == ScramMechanism::sha_256) return "SCRAM-SHA-256";
  return mechanism == ScramMechanism::sha_512 ? "SCRAM-SHA-512" : "";
}

std::string scram_hash(ScramMechanism mechanism, std::string_view data) {
  return computed_digest(mechanism, [&](unsigned char* digest) {
    return EVP_Digest(data.data(), data.size(), digest, nullptr, digest_of(mechanism), nullptr) ==
           1;
  });
}

std::string scram_hmac(ScramMechanism mechanism, std::string_view key, std::string_view data) {
  return computed_digest(mechanism, [&](unsigned char* digest) {
    return HMAC(digest_of(mechanism), key.data(), static_cast<int>(key.size()),
                as_bytes(data).data(), data.size(), digest, nullptr) != nullptr;
  });
}

std::string salt_password(ScramMechanism mechanism, std::string_view password,
                          std::string_view salt, std::int32_t iterations) {
  return computed_digest(mechanism, [&](unsigned char* digest) {
    return PKCS5_PBKDF2_HMAC(password.data(), static_cast<int>(password.size()),
                             as_bytes(salt).data(), static_cast<int>(salt.size()),
                             std::max(iterations, 1), digest_of(mechanism),
                             EVP_MD_get_size(digest_of(mechanism)), digest) == 1;
  });
}

ScramCredential credential_from(ScramMechanism mechanism, std::string_view salted_password,
                                std::string_view salt, std::int32_t iterations) {
  return {mechanism, iterations, std::string{salt},
          scram_hash(mechanism, scram_hmac(mechanism, salted_password, "Client Key")),
          scram_hmac(mechanism, salted_password, "Server Key")};
}

bool is_password_of(const ScramCredential& credential, std::string_view password) {
  const auto& [mechanism, iterations, salt, stored_key, server_key] = credential;
  const std::string salted = salt_password(mechanism, password, salt, iterations);
  return is_same_secret(credential_from(mechanism, salted, salt, iterations).stored_key,
                        stored_key);
}

std::string random_secret() {
  std::string bytes(24, '\0');
  const int outcome =
      RAND_bytes(reinterpret_cast<unsigned char*>(bytes.data()), static_cast<int>(bytes.size()));
  INVARIANT(outcome == 1, "OpenSSL has no randomness");
  return absl::Base64Escape(bytes);
}

bool is_same_secret(std::string_view one, std::string_view other) {
  // By their digests, so that not even the length shows.
  const std::string first = scram_hash(ScramMechanism::sha_256, one);
  const std::string second = scram_hash(ScramMechanism::sha_256, other);
  return CRYPTO_memcmp(first.data(), second.data(), first.size()) == 0;
}

}  // namespace paceline
