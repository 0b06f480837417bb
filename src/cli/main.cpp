#include "cli/command_line.h"
#include "cli/serve.h"
#include "platform/process.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

constexpr int failure_status = 1;
constexpr int usage_status = 2;

int run(const ServeOptions& options) { return serve(options.file, options.overrides); }

int run(const HelpText& help) {
  write_output(help.text);
  return flush_output() ? 0 : failure_status;
}

template <typename Options>
int run(const Options& options) {
  EpollLoop loop;
  const Result<> outcome = run_command(loop, options);
  const Result<> flushed = flush_output();
  if (!outcome || !flushed) write_complaint((outcome ? flushed : outcome).error().message);
  // The loop's threads may be waiting for standard input or for a name server.
  exit_now(outcome && flushed ? 0 : failure_status);
}

}  // namespace
}  // namespace paceline

int main(int argc, char** argv) {
  const auto command = paceline::parse_command_line(argc, argv);
  if (!command) {
    paceline::write_complaint(command.error().message);
    return paceline::usage_status;
  }
  return std::visit([](const auto& options) { return paceline::run(options); }, *command);
}
