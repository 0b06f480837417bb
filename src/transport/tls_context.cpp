#include "transport/tls_context.h"

#include "base/ranges.h"
#include "base/text.h"
#include "security/scram.h"
#include "transport/key_store.h"

namespace paceline {
namespace {

Result<KeyStore> open_store(const Result<std::string>& content, const KeyMaterial& material,
                            std::string_view kind) {
  auto store = content ? parse_key_store(*content, material) : std::unexpected(content.error());
  if (store) return store;
  return failure("the {} {}: {}", kind,
                 material.location.empty() ? "in the settings" : quoted(material.location),
                 store.error().message);
}

Result<> present(SSL_CTX* context, const KeyStore& store) {
  if (!store.key) return failure("the keystore holds no key");
  bool is_usable = SSL_CTX_use_certificate(context, store.certificates.front().get()) == 1 &&
                   SSL_CTX_use_PrivateKey(context, store.key.get()) == 1 &&
                   SSL_CTX_check_private_key(context) == 1;
  for (const Certificate& issuer : std::span{store.certificates}.subspan(1))
    is_usable &= SSL_CTX_add1_chain_cert(context, issuer.get()) == 1;
  if (!is_usable)
    return failure("the keystore's key and certificate cannot be used together: {}",
                   take_openssl_error());
  return {};
}

Result<> restrict_algorithms(SSL_CTX* context, const TlsSettings& settings) {
  bool has_old = contains(settings.protocols, "TLSv1.2");
  bool has_new = contains(settings.protocols, "TLSv1.3");
  if (!settings.ciphers.empty()) {
    std::vector<std::string> old_suites;
    std::vector<std::string> new_suites;
    for (const std::string& name : settings.ciphers) {
      const std::string own_name = OPENSSL_cipher_name(name.c_str());
      if (own_name == "(NONE)")
        return failure("ssl.cipher.suites has the unknown suite {}", quoted(name));
      (name.contains("_WITH_") ? old_suites : new_suites).push_back(own_name);
    }
    has_old &=
        !old_suites.empty() && SSL_CTX_set_cipher_list(context, join(old_suites, ":").c_str()) == 1;
    has_new &= !new_suites.empty() &&
               SSL_CTX_set_ciphersuites(context, join(new_suites, ":").c_str()) == 1;
  }
  if (!has_old && !has_new)
    return failure("none of ssl.cipher.suites can be used with ssl.enabled.protocols");
  SSL_CTX_set_min_proto_version(context, has_old ? TLS1_2_VERSION : TLS1_3_VERSION);
  SSL_CTX_set_max_proto_version(context, has_new ? TLS1_3_VERSION : TLS1_2_VERSION);
  return {};
}

Result<std::shared_ptr<SSL_CTX>> build_context(const TlsSettings& settings,
                                               const Result<std::string>& identity,
                                               const Result<std::string>& trust) {
  std::shared_ptr<SSL_CTX> owner(SSL_CTX_new(TLS_method()), SSL_CTX_free);
  SSL_CTX* const context = owner.get();
  if (context == nullptr) return failure("cannot start OpenSSL: {}", take_openssl_error());
  // No session is resumed, so every connection is checked against today's certificates.
  SSL_CTX_set_options(context,
                      SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET | SSL_OP_CIPHER_SERVER_PREFERENCE);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS | SSL_MODE_NO_AUTO_CHAIN);
  SSL_CTX_set_read_ahead(context, 1);
  TRY(restrict_algorithms(context, settings));

  // As in Java, any certificate that is trusted may end a chain, not only a root.
  X509_STORE* const trusted = SSL_CTX_get_cert_store(context);
  X509_STORE_set_flags(trusted, X509_V_FLAG_PARTIAL_CHAIN);
  if (!settings.identity.empty()) {
    const KeyStore own = TRY(open_store(identity, settings.identity, "keystore"));
    TRY(present(context, own));
    X509_STORE_add_cert(trusted, own.certificates.front().get());  // A node connects to itself too.
  }
  if (settings.trust.empty()) {
    SSL_CTX_set_default_verify_paths(context);
    return owner;
  }
  const KeyStore authorities = TRY(open_store(trust, settings.trust, "truststore"));
  for (const Certificate& certificate : authorities.certificates)
    X509_STORE_add_cert(trusted, certificate.get());
  return owner;
}

}  // namespace

Result<std::shared_ptr<TlsContext>> TlsContext::load(TlsSettings settings, ReadFile read_file) {
  auto context = std::make_shared<TlsContext>(std::move(settings), std::move(read_file));
  TRY(context->reload());
  return context;
}

Result<bool> TlsContext::reload() {
  const auto content_of = [&](const KeyMaterial& material) -> Result<std::string> {
    return material.location.empty() ? material.text : read_file_(material.location);
  };
  const Result<std::string> identity = content_of(settings_.identity);
  const Result<std::string> trust = content_of(settings_.trust);
  const std::string digest =
      scram_hash(ScramMechanism::sha_256, identity.value_or("") + trust.value_or(""));
  if (std::exchange(last_tried_, digest) == digest) return false;
  current_.store(TRY(build_context(settings_, identity, trust)));
  return true;
}

std::string TlsContext::subject() const {
  return subject_of(*SSL_CTX_get0_certificate(current().get()));
}

bool TlsContext::is_in_date() const {
  const auto context = current();
  const X509* own = SSL_CTX_get0_certificate(context.get());
  return X509_cmp_current_time(X509_get0_notBefore(own)) < 0 &&
         X509_cmp_current_time(X509_get0_notAfter(own)) > 0;
}

}  // namespace paceline
