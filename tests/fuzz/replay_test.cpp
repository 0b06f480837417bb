// Runs the fuzz targets without libFuzzer, on inputs that are the same every time.

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/random.h"
#include "tests/fuzz/fuzz_target.h"

namespace paceline::fuzz {
namespace {

constexpr int mutations_per_target = 1000;

void mutate(std::string& input, const Seeds& seeds, Random& random) {
  if (input.empty()) return;
  const std::size_t at = random.below(input.size());
  const std::size_t length = std::min(random.between<std::size_t>(1, 8), input.size() - at);
  const int roll = random.between(0, 9);
  if (roll < 3) {
    input[at] = static_cast<char>(input[at] ^ (1 << random.between(0, 7)));
  } else if (roll < 5) {
    input[at] = static_cast<char>(input[at] + random.between(-2, 2));
  } else if (roll < 8) {
    // Zero, minus one, and the ends of a big-endian number's range.
    input.replace(at, length, length, random.one_in(2) ? '\0' : '\xff');
    if (random.one_in(2)) input[at] = static_cast<char>(input[at] ^ 0x80);
  } else if (roll < 9) {
    input.erase(at, length);
  } else {
    input += seeds[random.below(seeds.size())];
  }
}

class FuzzTarget : public testing::TestWithParam<const Target*> {
 protected:
  FuzzTarget() {
    on_invariant_failure([this](std::string_view) { fmt::print(stderr, "On {}\n", running_); });
  }
  ~FuzzTarget() override { on_invariant_failure(nullptr); }

  void run(std::string_view input, std::string_view name) {
    running_ = fmt::format("{}: {}", GetParam()->name, name);
    GetParam()->run(input);
  }

 private:
  std::string running_;
};

TEST_P(FuzzTarget, HoldsOnSeedsMutationsAndRegressions) {
  const Seeds seeds = GetParam()->seeds();
  for (const std::string& seed : seeds) run(seed, "a seed");
  for (int number = 0; number < mutations_per_target; ++number) {
    Random random(number);
    std::string input = seeds[random.below(seeds.size())];
    for (int count = random.between(1, 3); count > 0; --count) mutate(input, seeds, random);
    run(input, fmt::format("mutation {}", number));
  }
  const std::string prefix = fmt::format("{}-", GetParam()->name);
  for (const auto& file : std::filesystem::directory_iterator(PACELINE_FUZZ_REGRESSIONS)) {
    if (!file.path().filename().string().starts_with(prefix)) continue;
    std::ostringstream input;
    input << std::ifstream(file.path(), std::ios::binary).rdbuf();
    run(input.str(), file.path().string());
  }
}

INSTANTIATE_TEST_SUITE_P(Each, FuzzTarget, testing::ValuesIn(all_targets),
                         [](const auto& test) { return std::string{test.param->name}; });

}  // namespace
}  // namespace paceline::fuzz
