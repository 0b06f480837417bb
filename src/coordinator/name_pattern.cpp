#include "coordinator/name_pattern.h"

#include <re2/re2.h>

#include "base/bytes.h"
#include "base/text.h"

namespace paceline {
namespace {

// At worst, matching takes a step for each instruction and byte. A long program's steps are slower.
constexpr std::size_t most_pattern_instructions = 4096;
constexpr std::size_t most_steps_of(std::size_t instructions) {
  return (instructions <= 64 ? 128 : 16) * mib;
}

RE2::Options pattern_options() {
  RE2::Options options{RE2::Quiet};
  options.set_max_mem(2 * mib);
  return options;
}

}  // namespace

NamePattern::NamePattern(const std::string& text)
    : expression_(std::make_shared<const RE2>(text, pattern_options())) {}

Refusable<> NamePattern::check(std::size_t bytes_of_names) const {
  const std::string& text = expression_->pattern();
  if (!expression_->ok())
    return refuse(ErrorCode::invalid_regular_expression, "{} is not a regular expression: {}.",
                  quoted(text), quoted(expression_->error()));
  const auto instructions = static_cast<std::size_t>(expression_->ProgramSize());
  if (instructions > most_pattern_instructions ||
      instructions * bytes_of_names > most_steps_of(instructions))
    return refuse(ErrorCode::invalid_regular_expression, "{} is too complex.", quoted(text));
  return {};
}

bool NamePattern::matches(const std::string& name) const {
  return RE2::FullMatch(name, *expression_);
}

}  // namespace paceline
