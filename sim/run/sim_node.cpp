#include "sim/run/sim_node.h"

#include "config/node_settings.h"
#include "node/node.h"

namespace paceline::sim {
namespace {

constexpr Duration shutdown_limit = 60s;

}  // namespace

struct SimNode::Running {
  explicit Running(Host& host) : process(host), control(process.add_loop()) {}

  Process process;
  Loop& control;
  std::optional<Node> node;
  std::optional<Instant> stopping_since;
  Task on_exit;
  bool halted = false;  // It is as good as dead, and only waits to be cleared away.
  Lifetime lifetime;
};

SimNode::SimNode(Stage& stage, const NodePlan& plan)
    : stage_(stage), plan_(plan), host_(stage.world.host(host_of(plan.id))) {}

SimNode::~SimNode() = default;

bool SimNode::is_serving() const {
  return running_ && !running_->process.is_paused() && !running_->stopping_since;
}

std::optional<Image> SimNode::metadata() const {
  return running_ && !running_->halted ? running_->node->metadata() : std::nullopt;
}

void SimNode::start() {
  if (running_) return;
  auto settings = parse_node_settings(stage_.plan.settings_of(plan_));
  INVARIANT(settings, "the plan has a bad setting: {}", settings.error().message);
  stage_.timeline.note("start {}", host_.name());
  host_.power_on();
  running_ = std::make_unique<Running>(host_);
  Machine machine{.control = running_->control,
                  .disk = host_.disk(),
                  .logger = *this,
                  .random_seed = stage_.world.random().next(),
                  .host_name = host_.name(),
                  .open_file_limit = stage_.plan.open_file_limit,
                  .exit = [this](const Result<>& status) { on_exit(status); }};
  while (machine.shards.size() < plan_.shards) {
    machine.shards.push_back(&running_->process.add_loop());
  }
  running_->node.emplace(std::move(machine), std::move(*settings));
  running_->control.post([this] {
    if (const Result<> started = running_->node->start(); !started) on_exit(started);
  });
}

void SimNode::terminate(Task on_exit) {
  if (!running_ || running_->stopping_since) return;
  stage_.timeline.note("SIGTERM {}", host_.name());
  running_->stopping_since = stage_.world.now();
  running_->on_exit = std::move(on_exit);
  running_->control.post([this] { running_->node->stop(); });
}

void SimNode::on_exit(const Result<>& status) {
  if (running_->halted) return;
  if (!status || !running_->stopping_since) {
    running_->process.pause();
    return stage_.timeline.require(failure("{} exited: {}", host_.name(),
                                           status ? "nobody asked it to" : status.error().message));
  }
  halt([this] {
    stage_.timeline.note("{} has exited", host_.name());
    Task then = std::move(running_->on_exit);
    host_.disk().rewind();
    running_.reset();
    then();
  });
}

void SimNode::crash_after_disk_changes(std::uint64_t changes, Task crash) {
  if (!running_) return;
  host_.disk().set_crash_point(changes, [this, crash = std::move(crash)]() mutable {
    if (running_->halted) return;
    stage_.timeline.note("{} freezes in the middle of its disk work", host_.name());
    halt(std::move(crash));
  });
}

// The node is in the middle of a task, so it cannot be destroyed until the next event.
void SimNode::halt(Task then) {
  running_->halted = true;
  running_->process.pause();
  stage_.world.after({}, running_->lifetime.guard(std::move(then)));
}

void SimNode::kill() {
  if (!running_) return;
  stage_.timeline.note("kill -9 {}", host_.name());
  host_.disk().rewind();
  running_.reset();
}

void SimNode::cut_power() {
  if (!host_.is_up()) return;
  stage_.timeline.note("power cut on {}", host_.name());
  host_.disk().rewind();
  host_.cut_power();
  running_.reset();
}

void SimNode::pause() {
  if (!running_ || running_->process.is_paused()) return;
  stage_.timeline.note("pause {}", host_.name());
  running_->process.pause();
}

void SimNode::resume() {
  if (!running_ || !running_->process.is_paused() || running_->halted) return;
  stage_.timeline.note("resume {}", host_.name());
  running_->process.resume();
  if (running_->stopping_since) running_->stopping_since = stage_.world.now();
}

void SimNode::check_shutdown() {
  if (!running_ || !running_->stopping_since || running_->process.is_paused()) return;
  if (stage_.world.now() - *running_->stopping_since < shutdown_limit) return;
  stage_.timeline.require(
      failure("{} is still running {} ms after SIGTERM", host_.name(), to_millis(shutdown_limit)));
}

void SimNode::write(LogLevel level, std::string_view message) {
  if (running_ && running_->halted) return;
  constexpr std::array prefixes{"", "warning: ", "error: "};
  stage_.timeline.add(host_.name(), fmt::format("{}{}", prefixes[raw(level)], message));
}

}  // namespace paceline::sim
