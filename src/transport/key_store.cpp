#include "transport/key_store.h"

#include <openssl/pem.h>
#include <openssl/pkcs12.h>
#include <openssl/provider.h>

#include "base/text.h"

namespace paceline {
namespace {

OwnedBio reader_of(std::string_view content) {
  return OwnedBio(BIO_new_mem_buf(content.data(), static_cast<int>(content.size())));
}

// In a properties file the lines of a PEM text are joined by blanks, or by nothing.
Result<std::string> with_line_breaks(std::string_view text) {
  if (text.contains("Proc-Type:")) return std::string{text};
  constexpr std::string_view dashes = "-----";
  std::string pem;
  for (std::size_t begin = text.find("-----BEGIN "); begin != std::string_view::npos;
       begin = text.find("-----BEGIN ", begin + 1)) {
    const std::size_t body = text.find(dashes, begin + dashes.size());
    const std::size_t end = text.find("-----END ", body);
    if (end == std::string_view::npos || end < body + dashes.size())
      return failure("a BEGIN line has no END line");
    const std::string_view label =
        text.substr(begin, body - begin).substr(std::string_view{"-----BEGIN "}.size());
    std::string digits{text.substr(body + dashes.size(), end - body - dashes.size())};
    std::erase_if(digits, [](char c) { return c == ' ' || c == '\t' || c == '\r' || c == '\n'; });
    pem += fmt::format("-----BEGIN {}-----\n", label);
    for (std::size_t line = 0; line < digits.size(); line += 64)
      pem += digits.substr(line, 64) + "\n";
    pem += fmt::format("-----END {}-----\n", label);
  }
  return pem;
}

Result<KeyStore> parse_pem(std::string_view content, std::string password) {
  const std::string pem = TRY(with_line_breaks(content));
  KeyStore store;
  const OwnedBio certificates = reader_of(pem);
  while (Certificate next{
      PEM_read_bio_X509_AUX(certificates.get(), nullptr, nullptr, password.data())})
    store.certificates.push_back(std::move(next));
  if (ERR_GET_REASON(ERR_peek_last_error()) != PEM_R_NO_START_LINE)
    return failure("a certificate cannot be read: {}", take_openssl_error());
  ERR_clear_error();
  if (!pem.contains("PRIVATE KEY-----")) return store;
  // With a password, even an empty one, OpenSSL does not ask at the terminal.
  store.key.reset(PEM_read_bio_PrivateKey(reader_of(pem).get(), nullptr, nullptr, password.data()));
  if (!store.key)
    return failure("the key cannot be read, or ssl.key.password is wrong: {}",
                   take_openssl_error());
  return store;
}

Result<KeyStore> parse_pkcs12(std::string_view content, const std::string& password) {
  const Owned<PKCS12, PKCS12_free> file(d2i_PKCS12_bio(reader_of(content).get(), nullptr));
  if (!file) return failure("it is neither PEM nor PKCS#12: {}", take_openssl_error());
  EVP_PKEY* key = nullptr;
  X509* own = nullptr;
  STACK_OF(X509)* others = nullptr;
  const auto parse = [&] {
    return PKCS12_parse(file.get(), password.c_str(), &key, &own, &others) == 1;
  };
  // Java before 11.0.12 encrypts these files with RC2.
  if (!parse() && (OSSL_PROVIDER_try_load(nullptr, "legacy", 1) == nullptr || !parse()))
    return failure("its password is wrong, or it cannot be read: {}", take_openssl_error());
  ERR_clear_error();
  KeyStore store;
  store.key.reset(key);
  if (own != nullptr) store.certificates.emplace_back(own);
  while (Certificate next{sk_X509_shift(others)}) store.certificates.push_back(std::move(next));
  sk_X509_free(others);
  return store;
}

}  // namespace

Result<KeyStore> parse_key_store(std::string_view content, const KeyMaterial& material) {
  ERR_clear_error();
  if (content.starts_with("\xfe\xed\xfe\xed") || content.starts_with("\xce\xce\xce\xce")) {
    return failure(
        "it is a JKS store; convert it with: keytool -importkeystore -srckeystore {0} "
        "-destkeystore {1} -deststoretype PKCS12",
        shell_word(material.location), shell_word(material.location + ".p12"));
  }
  KeyStore store = TRY(content.contains("-----BEGIN ") ? parse_pem(content, material.password)
                                                       : parse_pkcs12(content, material.password));
  if (store.certificates.empty()) return failure("it holds no certificate");
  return store;
}

}  // namespace paceline
