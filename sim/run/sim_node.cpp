#include "sim/run/sim_node.h"

#include "base/ranges.h"
#include "config/node_settings.h"
#include "node/node.h"
#include "sim/check/stored_voter.h"
#include "storage/sealed_file.h"

namespace paceline::sim {
namespace {

constexpr Duration shutdown_limit = 60s;

}  // namespace

struct SimNode::Running {
  explicit Running(Host& host) : process(host), control(process.add_loop()) {}

  Process process;
  Loop& control;
  std::optional<Node> node;
  std::map<std::string, Volume::Tally> tallies_at_start;
  bool found_new_directory = false;
  std::optional<Instant> started_at;
  bool has_been_active = false;
  std::optional<Instant> stopping_since;
  Task on_exit;
  bool halted = false;  // It is as good as dead, and only waits to be cleared away.
  Lifetime lifetime;
};

SimNode::SimNode(Stage& stage, const NodePlan& plan)
    : stage_(stage),
      plan_(plan),
      host_(stage.world.host(host_of(plan.id))),
      log_directories_(plan.log_directories()) {
  for (const std::string& path : plan.directories()) volumes_[path] = &host_.disk().mount(path);
}

SimNode::~SimNode() = default;

bool SimNode::is_serving() const {
  return running_ && !running_->process.is_paused() && !running_->stopping_since;
}

std::optional<Image> SimNode::metadata() const {
  return running_ && !running_->halted ? running_->node->applied_metadata() : std::nullopt;
}

std::optional<Image> SimNode::shown_metadata() const {
  return running_ && !running_->halted ? running_->node->metadata() : std::nullopt;
}

bool SimNode::any_volume(bool (Volume::*is)() const) const {
  return std::ranges::any_of(volumes_, [&](const auto& entry) { return (entry.second->*is)(); });
}

bool SimNode::has_had_a_bad_disk() const {
  return losses_.may_hold_rot || losses_.held_rot_earlier ||
         std::ranges::any_of(log_directories_, [&](const std::string& directory) {
           return volume(directory).tally.failures > 0;
         });
}

bool SimNode::has_met_disk_failure() const {
  return running_ && std::ranges::any_of(running_->tallies_at_start, [&](const auto& entry) {
           const Volume::Tally& tally = volume(entry.first).tally;
           // A new directory that cannot be set up for lack of space counts as failed too.
           return tally.failures > entry.second.failures ||
                  (running_->found_new_directory && tally.shortages > entry.second.shortages);
         });
}

std::optional<Instant> SimNode::start_known_to(const Image& image) const {
  const BrokerRecord* record = image.find_broker(plan_.id);
  const Instant* start =
      record != nullptr ? find_in(starts_, record->description.started_at) : nullptr;
  return start != nullptr ? std::optional{*start} : std::nullopt;
}

bool SimNode::is_active_in(const Image& image) const {
  return running_ && running_->started_at && start_known_to(image) == running_->started_at &&
         image.is_active(plan_.id);
}

void SimNode::start() {
  if (running_) return;
  auto settings = parse_node_settings(stage_.plan.settings_of(plan_));
  INVARIANT(settings, "the plan has a bad setting: {}", settings.error().message);
  stage_.timeline.note("start {}", host_.name());
  host_.power_on();
  running_ = std::make_unique<Running>(host_);
  for (const auto& [path, volume] : volumes_) running_->tallies_at_start[path] = volume->tally;
  running_->found_new_directory = has_new_directory();
  undisturbed_since_ = stage_.world.now();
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
    running_->started_at = starts_[host_.wall_time()] = stage_.world.now();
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
  const bool was_dismissed =
      !status && may_be_unregistered && status.error().message.contains("has been unregistered");
  if (status ? !running_->stopping_since : !was_dismissed && !may_give_up && !had_to_exit()) {
    running_->process.pause();
    return stage_.timeline.require(failure("{} exited: {}", host_.name(),
                                           status ? "nobody asked it to" : status.error().message));
  }
  halt([this, status] {
    stage_.timeline.note("{} has exited{}", host_.name(),
                         status ? "" : ": " + status.error().message);
    Task then = std::move(running_->on_exit);
    clear_away();
    if (then) return then();
    if (on_forced_exit) on_forced_exit();
  });
}

bool SimNode::had_to_exit() const {
  const auto has_met = [&](std::uint64_t Volume::Tally::* trouble) {
    return [this, trouble](const std::string& path) {
      return volume(path).tally.*trouble > running_->tallies_at_start.at(path).*trouble;
    };
  };
  const auto has_failed = has_met(&Volume::Tally::failures);
  if (plan_.is_controller && has_failed(plan_.metadata_directory())) return true;
  if (plan_.is_broker && std::ranges::all_of(log_directories_, has_failed)) return true;
  // It was going anyway, and may say that it could not flush everything.
  if (running_->stopping_since && std::ranges::any_of(plan_.directories(), has_failed)) return true;
  return (running_->found_new_directory || has_new_directory()) &&
         std::ranges::any_of(plan_.directories(), has_met(&Volume::Tally::shortages));
}

// One that lacks a file without which no node can run.
bool SimNode::has_new_directory() const {
  const SimDisk& disk = host_.disk();
  if (plan_.is_controller) {
    // A damaged one is replaced by a new one.
    const Inode* file = disk.inspect(plan_.metadata_directory() + "/quorum");
    if (file == nullptr || StoredVoter::read(file->contents.in(Layer::platter)).is_damaged)
      return true;
  }
  return std::ranges::any_of(volumes_, [&](const auto& entry) {
    const Inode* file = disk.inspect(entry.first + "/identity");
    if (file == nullptr) return true;
    const auto sealed = unseal(Bytes::copy_of(as_bytes(file->contents.cached())));
    return !sealed || !decode<DirectoryIdentity>(sealed->content).value().cluster_id;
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
  final_metadata_ = metadata();
  running_->halted = true;
  running_->process.pause();
  stage_.world.after({}, running_->lifetime.guard(std::move(then)));
}

void SimNode::clear_away() {
  if (std::optional<Image> image = metadata()) final_metadata_ = std::move(image);
  host_.disk().rewind();
  running_.reset();
}

void SimNode::kill() {
  if (!running_) return;
  stage_.timeline.note("kill -9 {}", host_.name());
  clear_away();
}

void SimNode::cut_power(Loss loss) {
  if (!host_.is_up()) return;
  stage_.timeline.note("power cut on {}", host_.name());
  host_.disk().rewind();
  host_.cut_power(loss);
  losses_.cache = stage_.world.now();
  clear_away();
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
}

void SimNode::wipe(const std::string& directory) {
  INVARIANT(!running_, "{} is wiped while it runs", host_.name());
  stage_.timeline.note("wipe {} on {}", directory, host_.name());
  host_.disk().erase(directory);
  if (contains(log_directories_, directory)) losses_.logs = stage_.world.now();
}

void SimNode::observe() {
  const Instant now = stage_.world.now();
  std::uint64_t syncs_losing_pages = 0;
  bool has_disk_fault = false;
  for (const auto& [path, volume] : volumes_) {
    syncs_losing_pages += volume->tally.syncs_losing_pages;
    has_disk_fault |= volume->is_stalled() || volume->is_failing() || volume->is_short_of_room();
  }
  if (std::exchange(syncs_losing_pages_, syncs_losing_pages) != syncs_losing_pages) {
    losses_.cache = now;
  }
  if (plan_.is_broker && running_ && !running_->has_been_active) {
    const auto image = metadata();
    running_->has_been_active = image && is_active_in(*image);
  }
  if (!is_serving() || !running_->has_been_active || has_disk_fault ||
      host_.network().hinders(host_)) {
    undisturbed_since_ = now;
  }

  if (!running_ || !running_->stopping_since) return;
  if (running_->process.is_paused() || any_volume(&Volume::is_stalled)) {
    running_->stopping_since = now;
  } else if (now - *running_->stopping_since >= shutdown_limit) {
    stage_.timeline.require(failure("{} is still running {} ms after SIGTERM", host_.name(),
                                    to_millis(shutdown_limit)));
  }
}

void SimNode::write(LogLevel level, std::string_view message) {
  if (running_ && running_->halted) return;
  constexpr std::array prefixes{"", "warning: ", "error: "};
  stage_.timeline.add(host_.name(), fmt::format("{}{}", prefixes[raw(level)], message));
}

}  // namespace paceline::sim
