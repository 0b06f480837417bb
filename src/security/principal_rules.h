#pragma once

#include <memory>
#include <string>
#include <vector>

#include "base/result.h"

namespace re2 {
class RE2;
}

namespace paceline {

// `ssl.principal.mapping.rules`: the first rule that matches a certificate's subject names the
// user.
class PrincipalRules {
 public:
  static Result<PrincipalRules> parse(std::string_view text);
  Result<std::string> user_of(const std::string& subject) const;

 private:
  struct Rule {
    std::shared_ptr<const re2::RE2> pattern;  // Null for DEFAULT.
    std::string replacement;
    std::string letter_case;
  };
  std::vector<Rule> rules_;
};

}  // namespace paceline
