#pragma once

#include <atomic>
#include <functional>
#include <memory>

#include "config/security_settings.h"

struct ssl_ctx_st;

namespace paceline {

using ReadFile = std::function<Result<std::string>(const std::string& path)>;

// The keys and trusted certificates of one listener or client. Any thread may use it.
class TlsContext {
 public:
  static Result<std::shared_ptr<TlsContext>> load(TlsSettings settings, ReadFile read_file);
  TlsContext(TlsSettings settings, ReadFile read_file)
      : settings_(std::move(settings)), read_file_(std::move(read_file)) {}

  // Says whether the files had changed. A failure leaves it as it was, and is reported once. One
  // thread at a time may call this, and it blocks.
  Result<bool> reload();

  const TlsSettings& settings() const { return settings_; }
  std::shared_ptr<ssl_ctx_st> current() const { return current_.load(); }

  // These are about its own certificate, which it must have.
  std::string subject() const;
  bool is_in_date() const;

 private:
  TlsSettings settings_;
  ReadFile read_file_;
  std::optional<std::string> last_tried_;  // A digest of the files.
  std::atomic<std::shared_ptr<ssl_ctx_st>> current_;
};

}  // namespace paceline
