#pragma once

#include "base/logger.h"
#include "metadata/image.h"
#include "sim/run/stage.h"

namespace paceline::sim {

// One node's host, and the real Node that runs on it whenever it has been started. A node that
// exits unasked, or cannot start, fails the run.
class SimNode final : private Logger {
 public:
  SimNode(Stage& stage, const NodePlan& plan);
  ~SimNode() override;

  const NodePlan& plan() const { return plan_; }
  Host& host() const { return host_; }
  bool is_running() const { return running_ != nullptr; }
  bool is_serving() const;  // Running, and neither paused nor stopping.
  std::optional<Image> metadata() const;

  // Each does nothing where it makes no sense, so faults may overlap freely.
  void start();
  void terminate(Task on_exit);
  void kill();
  void cut_power();
  void pause();
  void resume();

  // Freezes the process between two disk operations, for `crash` to finish it off.
  void crash_after_disk_changes(std::uint64_t changes, Task crash);

  // Fails the run if a shutdown is taking for ever.
  void check_shutdown();

 private:
  struct Running;

  void write(LogLevel level, std::string_view message) override;
  void on_exit(const Result<>& status);
  void halt(Task then);

  Stage& stage_;
  const NodePlan& plan_;
  Host& host_;
  std::unique_ptr<Running> running_;
};

}  // namespace paceline::sim
