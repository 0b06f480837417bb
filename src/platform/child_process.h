#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace paceline {

Result<std::string> own_executable();
Result<std::string> absolute_path(const std::string& path);

// A process in a session of its own, so that the terminal's Ctrl-C does not reach it. It is killed
// when this object is destroyed, and when the thread that started it ends, however that happens.
class ChildProcess {
 public:
  // `command` begins with the program's path. Its output is appended to `log_file`.
  static Result<ChildProcess> start(const std::vector<std::string>& command,
                                    const std::string& log_file);

  ChildProcess(ChildProcess&& other) noexcept
      : pid_(other.pid_), running_(std::exchange(other.running_, false)) {}
  ChildProcess& operator=(ChildProcess&&) = delete;
  ~ChildProcess();

  int pid() const { return pid_; }
  bool running() const { return running_; }  // Until `reap` has seen it end.

  void ask_to_stop() const;
  void kill() const;
  void freeze() const;
  void thaw() const;

  // For after SIGCHLD. Says once how the process ended, such as "exited with status 1".
  std::optional<std::string> reap();

 private:
  explicit ChildProcess(int pid) : pid_(pid) {}

  int pid_;
  bool running_ = true;  // Once it is reaped, the pid may be somebody else's.
};

}  // namespace paceline
