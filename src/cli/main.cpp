#include "cli/commands.h"
#include "platform/process.h"
#include "platform/terminal.h"

int main(int argc, char** argv) {
  using namespace paceline;
  constexpr int failure_status = 1;
  constexpr int usage_status = 2;

  const auto command = parse_command_line(argc, argv, [](const Declarer& program) {
    declare_node_commands(program);
    declare_client_commands(program);
    declare_operator_commands(program);
    declare_controller_commands(program);
  });
  if (!command) {
    write_complaint(command.error().message);
    return usage_status;
  }

  EpollLoop loop;
  const Result<int> status = (*command)(loop);
  const Result<> flushed = flush_output();
  if (!status || !flushed) write_complaint((status ? flushed.error() : status.error()).message);
  // The loop's threads may be waiting for standard input or for a name server.
  exit_now(status && flushed ? *status : failure_status);
}
