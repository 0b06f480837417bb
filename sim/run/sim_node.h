#pragma once

#include "base/logger.h"
#include "metadata/image.h"
#include "sim/run/stage.h"

namespace paceline::sim {

// One node's host, and the real Node that runs on it whenever it has been started. A node that
// exits unasked, or cannot start, fails the run unless a fault of its disks left it no choice.
class SimNode final : private Logger {
 public:
  SimNode(Stage& stage, const NodePlan& plan);
  ~SimNode() override;

  const NodePlan& plan() const { return plan_; }
  Host& host() const { return host_; }
  bool is_running() const { return running_ != nullptr; }
  bool is_serving() const;  // Running, and neither paused nor stopping.
  std::optional<Image> metadata() const;
  std::optional<Image> shown_metadata() const;  // To operators, who must not see a replay.
  // What its last process held at the end, once.
  std::optional<Image> take_final_metadata() { return std::exchange(final_metadata_, {}); }

  const std::vector<std::string>& log_directories() const { return log_directories_; }
  Volume& volume(const std::string& directory) const { return host_.disk().volume_of(directory); }
  bool any_volume(bool (Volume::*is)() const) const;
  bool has_met_disk_failure() const;  // In the process that is running.
  bool has_had_a_bad_disk() const;    // Rot or EIO, at any time.

  // When the process that `image` knows as this broker was started.
  std::optional<Instant> start_known_to(const Image& image) const;
  bool is_active_in(const Image& image) const;  // As the process that is running.

  // Since when it has been an active broker, with no fault holding up its loops or its traffic.
  Instant undisturbed_since() const { return undisturbed_since_; }

  // What faults have destroyed here.
  struct Losses {
    std::optional<Instant> cache;  // When unsynced data was last lost.
    std::optional<Instant> logs;   // When a log directory was last wiped.
    bool may_hold_rot = false;     // Until its logs have been seen to be sound.
    bool held_rot_earlier = false;
  };
  Losses& losses() { return losses_; }
  const Losses& losses() const { return losses_; }

  // Once somebody has asked to decommission it, it may find itself unregistered and exit.
  bool may_be_unregistered = false;

  // Called when it has exited for that, or because of a fault of its disks.
  std::function<void()> on_forced_exit;

  // For a scenario in which it should refuse to go on.
  bool may_give_up = false;

  // Each does nothing where it makes no sense, so faults may overlap freely.
  void start();
  void terminate(Task on_exit);
  void kill();
  void cut_power(Loss loss = Loss::seeded);
  void pause();
  void resume();
  void wipe(const std::string& directory);  // It must not be running.

  // Freezes the process between two disk operations, for `crash` to finish it off.
  void crash_after_disk_changes(std::uint64_t changes, Task crash);

  // Called every few milliseconds. Fails the run if a shutdown is taking for ever.
  void observe();

 private:
  struct Running;

  void write(LogLevel level, std::string_view message) override;
  void on_exit(const Result<>& status);
  bool had_to_exit() const;
  bool has_new_directory() const;
  void halt(Task then);
  void clear_away();

  Stage& stage_;
  const NodePlan& plan_;
  Host& host_;
  std::vector<std::string> log_directories_;
  std::map<std::string, Volume*> volumes_;
  std::map<Timestamp, Instant> starts_;  // By the host's clock, which is how brokers register them.
  std::uint64_t syncs_losing_pages_ = 0;
  Losses losses_;
  Instant undisturbed_since_;
  std::optional<Image> final_metadata_;
  std::unique_ptr<Running> running_;
};

}  // namespace paceline::sim
