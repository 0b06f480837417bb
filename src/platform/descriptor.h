#pragma once

#include <unistd.h>

#include <cerrno>
#include <utility>

#include "base/result.h"

namespace paceline {

class Descriptor {
 public:
  explicit Descriptor(int number = -1) : number_(number) {}
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}
  Descriptor& operator=(Descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~Descriptor() {
    if (valid()) ::close(number_);
  }

  bool valid() const { return number_ >= 0; }
  int get() const { return number_; }

 private:
  int number_;
};

// The failure of the system call just made, as "cannot <action> <subject>: <reason>".
inline std::unexpected<Error> errno_failure(std::string_view action, std::string_view subject) {
  const auto code = static_cast<std::errc>(errno);
  return system_failure(code, fmt::format("cannot {} {}", action, subject));
}

}  // namespace paceline
