// Usage: paceline-fuzz --list
//        paceline-fuzz --target=NAME [--write-seeds=DIRECTORY] [libFuzzer's own arguments]

#include <cstdlib>
#include <fstream>

#include "tests/fuzz/fuzz_target.h"

namespace {

const paceline::fuzz::Target* chosen = nullptr;

std::string_view option(std::span<char*> arguments, std::string_view prefix) {
  for (const std::string_view argument : arguments) {
    if (argument.starts_with(prefix)) return argument.substr(prefix.size());
  }
  return {};
}

}  // namespace

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* count, char*** values) {
  const std::span arguments{*values, static_cast<std::size_t>(*count)};
  for (const auto* target : paceline::fuzz::all_targets) {
    if (target->name == option(arguments, "--target=")) chosen = target;
  }
  if (chosen == nullptr) {
    for (const auto* target : paceline::fuzz::all_targets) fmt::print("{}\n", target->name);
    std::exit(arguments.back() == std::string_view{"--list"} ? EXIT_SUCCESS : EXIT_FAILURE);
  }
  if (const auto directory = option(arguments, "--write-seeds="); !directory.empty()) {
    for (int number = 0; const std::string& seed : chosen->seeds())
      std::ofstream(fmt::format("{}/seed-{}", directory, number++), std::ios::binary) << seed;
  }
  return 0;
}

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  chosen->run(paceline::as_text({data, size}));
  return 0;
}
