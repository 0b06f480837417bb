#include "security/principal_rules.h"

#include <re2/re2.h>

#include "base/text.h"

namespace paceline {
namespace {

// Java names a group as $1, and RE2 as \1.
std::string as_rewrite(std::string_view replacement) {
  std::string rewrite;
  for (std::size_t i = 0; i < replacement.size(); ++i) {
    if (replacement[i] == '$') {
      rewrite += '\\';
      continue;
    }
    if (replacement[i] == '\\' && i + 1 < replacement.size()) ++i;
    rewrite.append(replacement[i] == '\\' ? 2 : 1, replacement[i]);
  }
  return rewrite;
}

}  // namespace

Result<PrincipalRules> PrincipalRules::parse(std::string_view text) {
  const RE2 form(R"(\s*(?:(DEFAULT)|RULE:((?:\\.|[^\\/])*)/((?:\\.|[^\\/])*)/([LU]?))\s*(?:,|$))");
  PrincipalRules rules;
  for (re2::StringPiece rest{text.data(), text.size()}; !rest.empty();) {
    std::string is_default;
    std::string pattern;
    Rule rule;
    if (!RE2::Consume(&rest, form, &is_default, &pattern, &rule.replacement, &rule.letter_case))
      return failure(
          "ssl.principal.mapping.rules: {} is neither DEFAULT nor RULE:pattern/replacement/[LU]",
          quoted(std::string{rest}));
    if (is_default.empty()) {
      rule.pattern = std::make_shared<const RE2>(pattern, RE2::Quiet);
      rule.replacement = as_rewrite(rule.replacement);
      std::string fault = rule.pattern->error();
      if (!rule.pattern->ok() || !rule.pattern->CheckRewriteString(rule.replacement, &fault))
        return failure("ssl.principal.mapping.rules: {}: {}", quoted(pattern), fault);
    }
    rules.rules_.push_back(std::move(rule));
  }
  return rules;
}

Result<std::string> PrincipalRules::user_of(const std::string& subject) const {
  if (rules_.empty()) return subject;
  for (const auto& [pattern, replacement, letter_case] : rules_) {
    if (!pattern) return subject;
    std::vector<re2::StringPiece> groups(
        static_cast<std::size_t>(pattern->NumberOfCapturingGroups()) + 1);
    const auto count = static_cast<int>(groups.size());
    std::string user;
    if (!pattern->Match(subject, 0, subject.size(), RE2::ANCHOR_BOTH, groups.data(), count) ||
        !pattern->Rewrite(&user, replacement, groups.data(), count))
      continue;
    if (letter_case.empty()) return user;
    return letter_case == "L" ? to_lower(user) : to_upper(user);
  }
  return failure("no rule of ssl.principal.mapping.rules matches {}", quoted(subject));
}

}  // namespace paceline
