#pragma once

#include <optional>
#include <string>

#include "metadata/records.h"

namespace paceline {

// The arithmetic of SCRAM, from RFC 5802. Keys and digests are bytes in strings.

inline constexpr std::int32_t fewest_scram_iterations = 4096;
inline constexpr std::int32_t most_scram_iterations = 16384;

std::optional<ScramMechanism> scram_mechanism_named(std::string_view name);
std::string_view name_of(ScramMechanism mechanism);  // Empty if it is unknown.

std::string scram_hash(ScramMechanism mechanism, std::string_view data);
std::string scram_hmac(ScramMechanism mechanism, std::string_view key, std::string_view data);
std::string salt_password(ScramMechanism mechanism, std::string_view password,
                          std::string_view salt, std::int32_t iterations);

ScramCredential credential_from(ScramMechanism mechanism, std::string_view salted_password,
                                std::string_view salt, std::int32_t iterations);
bool is_password_of(const ScramCredential& credential, std::string_view password);

// Unguessable, in base64.
std::string random_secret();

// It takes the same time wherever they differ.
bool is_same_secret(std::string_view one, std::string_view other);

}  // namespace paceline
