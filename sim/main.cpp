#include <CLI/CLI.hpp>

#include "base/text.h"
#include "sim/run/sweep.h"

namespace paceline::sim {
namespace {

// Takes "A..B", or one number.
void set_seeds(SweepOptions& options, const std::string& text) {
  const std::size_t dots = text.find("..");
  const auto first = parse_integer(text.substr(0, dots));
  const auto last = dots == std::string::npos ? first : parse_integer(text.substr(dots + 2));
  if (!first || !last || *first < 0 || *last < *first) {
    throw CLI::ValidationError(quoted(text) +
                               " is neither a seed nor a rising range such as 1..100");
  }
  options.first_seed = static_cast<std::uint64_t>(*first);
  options.last_seed = static_cast<std::uint64_t>(*last);
}

int run(int argc, char** argv) {
  SweepOptions options;
  const auto take_seeds = [&](const std::string& text) { set_seeds(options, text); };
  CLI::App app{"Runs Paceline clusters under seeded faults, and checks their promises."};
  auto* seed = app.add_option_function<std::string>("--seed", take_seeds, "One seed; 1 by default");
  seed->type_name("N");
  app.add_option_function<std::string>("--seeds", take_seeds, "A range of seeds, with both ends")
      ->type_name("A..B")
      ->excludes(seed);
  app.add_option("--seconds", options.seconds, "Simulated time under faults, for each seed")
      ->check(CLI::Range(1, 86'400))
      ->capture_default_str();
  auto* jobs = app.add_option("--jobs", options.jobs, "Seeds to run at once")
                   ->check(CLI::Range(1, 256))
                   ->capture_default_str();
  app.add_flag("--keep-going", options.keep_going,
               "Run every seed, and give one line for each that fails");
  app.add_flag("--verbose", options.verbose, "Print the whole timeline, with the nodes' logs")
      ->excludes(jobs);
  app.add_flag("--check-determinism", options.check_determinism,
               "Run each seed twice, and compare the traces");
  app.add_flag("--transactions", options.with_transactions, "Run transactions in every seed");
  app.add_flag("--require-marks", options.require_marks, "Fail if any mark was never reached");
  CLI11_PARSE(app, argc, argv);
  return run_sweep(options) ? 0 : 1;
}

}  // namespace
}  // namespace paceline::sim

int main(int argc, char** argv) { return paceline::sim::run(argc, argv); }
