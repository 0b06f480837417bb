#include "cli/dev.h"

#include "base/text.h"
#include "cli/dev_supervisor.h"
#include "http/json_post.h"
#include "platform/linux_disk.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

// Before any node starts. If another cluster had these ports, our brokers would call its
// controller, and its answers would pass for our own brokers being ready.
Result<> check_ports_are_free(Loop& loop, const DevPlan& plan) {
  for (const DevNode& node : plan.nodes()) {
    const auto listener = loop.listen(node.endpoint, [](std::unique_ptr<Socket> /*socket*/) {});
    if (!listener) return failure("{}; choose other ports with --port", listener.error().message);
  }
  return {};
}

}  // namespace

Result<> run_command(EpollLoop& loop, const DevOptions& options) {
  if (options.data_dir.empty()) return failure("--data-dir may not be empty");
  const std::string data_dir = TRY(absolute_path(options.data_dir));
  DevPlan plan = TRY(DevPlan::make(options, data_dir, TRY(own_executable())));

  // Locked before any file is written, so that a second dev leaves the first one's alone.
  LinuxDisk disk;
  TRY(disk.make_directory(data_dir));
  const auto lock = disk.lock(data_dir);
  if (!lock && lock.error().code == std::errc::resource_unavailable_try_again) {
    return failure("the data directory {} is locked by another process", quoted(data_dir));
  }
  if (!lock) return std::unexpected(lock.error());
  TRY(check_ports_are_free(loop, plan));

  prepare_process_for_serving();  // A reader of our output that leaves must not end the cluster.
  return DevSupervisor(loop, disk, std::move(plan), options.json).run();
}

Result<> run_command(EpollLoop& loop, const FaultOptions& options) {
  // The file outlives its cluster, and by now the port may be another's.
  LinuxDisk disk;
  const auto address = read_text_file(console_address_file(options.data_dir));
  if (!address || disk.lock(options.data_dir))
    return failure("`paceline dev` is not running in {}; name its directory with --data-dir",
                   quoted(options.data_dir));
  const Endpoint console = TRY(Endpoint::parse(trim(*address)));

  std::optional<JsonPost> post;
  Result<Json> reply;
  loop.post([&] {
    post.emplace(loop, console, "/api/lab/fault",
                 Json{{"broker", *options.node}, {"action", options.fault}},
                 [&](Result<Json> answer) {
                   reply = std::move(answer);
                   loop.stop();
                 });
  });
  loop.run();
  if (!reply) return std::unexpected(reply.error());
  write_output(options.json ? json_text(*reply) + "\n"
                            : fmt::format("Node {}: {}.\n", *options.node, options.fault));
  return {};
}

}  // namespace paceline
