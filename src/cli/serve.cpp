#include "cli/serve.h"

#include <csignal>
#include <cstdio>

#include <future>
#include "base/text.h"
#include "cli/json_logger.h"
#include "cli/node_http.h"
#include "config/environment.h"
#include "node/node.h"
#include "platform/console_logger.h"
#include "platform/linux_disk.h"
#include "platform/process.h"

namespace paceline {
namespace {

// Enough for the flushes that a shard runs at once, with some over for cold reads.
constexpr std::size_t pool_threads_per_shard = 22;

int report(const Result<>& outcome) {
  if (!outcome) fmt::print(stderr, "paceline: {}\n", printable(outcome.error().message));
  return outcome ? 0 : 1;
}

std::size_t shard_count(const NodeSettings& settings) {
  if (!settings.is_broker) return 0;
  const std::size_t configured = settings.layers().size("num.shards");
  // The control loop, the pools and the kernel's writeback need a core too, and each further shard
  // costs wake-ups between threads.
  return configured > 0 ? configured : std::max<std::size_t>(usable_cores() - 1, 1);
}

Result<> listen_for_http(Loop& loop, NodeHttp& http) {
  const auto listening = std::make_shared<std::promise<Result<>>>();
  loop.post([&, listening] { listening->set_value(http.listen()); });
  if (const Result<> outcome = listening->get_future().get(); !outcome)
    return failure("http.listener: {}", outcome.error().message);
  return {};
}

}  // namespace

Result<NodeSettings> load_settings(const ServeOptions& options) {
  const auto& [file, overrides, json, ignores_environment] = options;
  SettingSources given;
  if (!ignores_environment) given.environment = environment_variables();
  if (file) {
    auto parsed = parse_properties(TRY(read_text_file(*file)));
    if (!parsed) return failure("{}: {}", *file, parsed.error().message);
    given.file = std::move(*parsed);
  }
  for (const std::string_view assignment : overrides) {
    const std::size_t equals = assignment.find('=');
    if (equals == std::string_view::npos)
      return failure("--override {} is not key=value", quoted(assignment));
    given.overrides[std::string{trim(assignment.substr(0, equals))}] =
        trim(assignment.substr(equals + 1));
  }
  return merge_node_settings(given);
}

Result<> run_command(EpollLoop& control, const ServeOptions& options) {
  NodeSettings settings = TRY(load_settings(options));
  prepare_process_for_serving();
  if (settings.is_secured()) keep_new_files_private();  // The metadata holds the users' keys.

  std::optional<Node> node;
  const SignalWatcher signals(control, {SIGTERM, SIGINT}, [&](int /*signal*/) { node->stop(); });

  LinuxDisk disk;
  const std::unique_ptr<Logger> logger =
      options.json ? std::make_unique<JsonLogger>(settings.id)
                   : make_console_logger(fmt::format("node {}", settings.id));
  Machine machine{.control = control,
                  .disk = disk,
                  .logger = *logger,
                  .random_seed = random_seed(),
                  .host_name = host_name(),
                  .open_file_limit = raise_open_file_limit(),
                  .read_file = read_text_file,
                  .exit = [](const Result<>& outcome) { exit_now(report(outcome)); }};
  std::vector<std::unique_ptr<LoopThread>> threads;
  for (std::size_t index = 0; index < shard_count(settings); ++index) {
    threads.push_back(
        std::make_unique<LoopThread>(fmt::format("shard-{}", index), pool_threads_per_shard));
    machine.shards.push_back(&threads.back()->loop());
  }

  node.emplace(std::move(machine), std::move(settings));
  if (const Result<> loaded = node->load_security(); !loaded) exit_now(report(loaded));
  std::optional<NodeHttp> http;
  if (node->settings().http_listener) {
    Loop& loop = threads.emplace_back(std::make_unique<LoopThread>("http", 2))->loop();
    http.emplace(loop, control, *logger, *node);
    if (const Result<> listening = listen_for_http(loop, *http); !listening)
      exit_now(report(listening));
  }
  if (const Result<> started = node->start(); !started) exit_now(report(started));
  control.run();
  return {};
}

}  // namespace paceline
