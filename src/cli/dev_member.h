#pragma once

#include <array>
#include <optional>

#include "cli/dev_plan.h"
#include "io/disk.h"
#include "io/loop.h"
#include "platform/child_process.h"

namespace paceline {

struct Fault {
  enum class Kind : std::uint8_t { kill, stop, freeze, slow, resume, restart };

  Kind kind;
  const char* name;
  const char* summary;
};

inline constexpr std::array<Fault, 6> all_faults{{
    {Fault::Kind::kill, "kill", "End a node at once, as a crash would"},
    {Fault::Kind::stop, "stop", "Shut a node down cleanly"},
    {Fault::Kind::freeze, "freeze", "Pause a node, as a hung machine would"},
    {Fault::Kind::slow, "slow", "Let a node run for only a moment in every second and a half"},
    {Fault::Kind::resume, "resume", "Undo freeze or slow"},
    {Fault::Kind::restart, "restart", "Start a node again, shutting it down first if it runs"},
}};

// The process of one node of `paceline dev`, and the faults that it can be given.
class DevMember {
 public:
  DevMember(Loop& loop, Disk& disk, const DevPlan& plan, const DevNode& node);

  const DevNode& node() const { return node_; }
  int pid() const { return process_->pid(); }
  bool running() const { return process_ && process_->running(); }
  std::string_view condition() const;  // "running", "slow", "frozen" or "dead".

  Result<> launch();
  Result<> apply(Fault::Kind fault);
  void end(Fault::Kind how);  // By kill, stop or restart. It must be running.

  struct Death {
    std::string how;
    std::optional<std::string> complaint;  // What it wrote last, if it gave up.
    bool wants_restart = false;
  };
  // For after SIGCHLD. It tells of each death once.
  std::optional<Death> reap();

 private:
  enum class Pace : std::uint8_t { full, slow, frozen };

  void set_pace(Pace pace);
  void limp();

  Disk& disk_;
  const DevPlan& plan_;
  const DevNode& node_;
  std::optional<ChildProcess> process_;
  std::shared_ptr<File> log_;
  std::uint64_t log_start_ = 0;  // What lies before this is from earlier runs.
  Pace pace_ = Pace::full;
  bool is_paused_ = false;
  bool wants_restart_ = false;
  Timer next_limp_;
};

}  // namespace paceline
