#pragma once

#include <memory>
#include <string>

#include "protocol/error_code.h"

namespace re2 {
class RE2;
}

namespace paceline {

// A client's regular expression, which must match a whole name. The syntax is RE2's, as in Kafka.
class NamePattern {
 public:
  explicit NamePattern(const std::string& text);

  // It also refuses one that could take more than about a second over that many bytes of names.
  Refusable<> check(std::size_t bytes_of_names = 0) const;
  bool matches(const std::string& name) const;

 private:
  std::shared_ptr<const re2::RE2> expression_;
};

}  // namespace paceline
