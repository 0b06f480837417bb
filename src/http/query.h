#pragma once

#include <map>
#include <optional>
#include <string>

#include "admin/page.h"
#include "base/result.h"

namespace paceline {

// The parameters after the "?" of a request's target.
class Query {
 public:
  static Result<Query> parse(std::string_view target);

  std::optional<std::string> text(const std::string& name) const;
  Result<std::string> required(const std::string& name) const;
  Result<std::optional<std::int64_t>> number(const std::string& name, std::int64_t highest) const;
  Result<bool> flag(const std::string& name, bool fallback) const;
  Result<Page> page() const;

 private:
  std::map<std::string, std::string> values_;
};

}  // namespace paceline
