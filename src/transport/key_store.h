#pragma once

#include <vector>

#include "config/security_settings.h"
#include "transport/openssl.h"

namespace paceline {

struct KeyStore {
  Owned<EVP_PKEY, EVP_PKEY_free> key;
  std::vector<Certificate> certificates;  // The key's own first.
};

// `content` is PEM or PKCS#12, and `material` says where it came from.
Result<KeyStore> parse_key_store(std::string_view content, const KeyMaterial& material);

}  // namespace paceline
