#pragma once

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <memory>
#include <string>

namespace paceline {

template <auto release>
struct Releaser {
  void operator()(auto* object) const { release(object); }
};

template <typename T, auto release>
using Owned = std::unique_ptr<T, Releaser<release>>;

using OwnedBio = Owned<BIO, BIO_free>;
using Certificate = Owned<X509, X509_free>;

// The first of this thread's errors. It clears them all.
inline std::string take_openssl_error() {
  const char* reason = ERR_reason_error_string(ERR_get_error());
  ERR_clear_error();
  return reason != nullptr ? reason : "OpenSSL gives no reason";
}

// In the form of RFC 2253, as Java prints it.
inline std::string subject_of(const X509& certificate) {
  const OwnedBio text(BIO_new(BIO_s_mem()));
  X509_NAME_print_ex(text.get(), X509_get_subject_name(&certificate), 0,
                     XN_FLAG_RFC2253 & ~ASN1_STRFLGS_ESC_MSB);
  char* data = nullptr;
  const auto size = BIO_get_mem_data(text.get(), &data);
  return {data, static_cast<std::size_t>(size)};
}

}  // namespace paceline
