#include "platform/child_process.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <csignal>
#include <filesystem>

#include "platform/descriptor.h"

namespace paceline {
namespace {

// If our parent left SIGCHLD ignored, children would vanish without a status. It is reset only
// then, because a reset also discards the pending signal of a child that has ended already.
void keep_exit_statuses() {
  struct sigaction current{};
  ::sigaction(SIGCHLD, nullptr, &current);
  if (current.sa_handler == SIG_IGN) std::signal(SIGCHLD, SIG_DFL);
}

// Between fork and exec, where only async-signal-safe calls are allowed.
[[noreturn]] void become(char* const* arguments, int input, int output, pid_t parent) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  if (::getppid() != parent) ::_exit(1);  // It died before the line above took effect.
  ::setsid();
  ::dup2(input, STDIN_FILENO);
  ::dup2(output, STDOUT_FILENO);
  ::dup2(output, STDERR_FILENO);

  // Ignored and blocked signals would both survive the exec.
  for (const int signal : {SIGINT, SIGTERM, SIGPIPE}) std::signal(signal, SIG_DFL);
  sigset_t none;
  sigemptyset(&none);
  ::sigprocmask(SIG_SETMASK, &none, nullptr);

  ::execv(arguments[0], arguments);
  ::_exit(127);
}

}  // namespace

Result<std::string> own_executable() {
  std::error_code error;
  const auto path = std::filesystem::read_symlink("/proc/self/exe", error);
  if (error) return failure("cannot find this program's file: {}", error.message());
  return path.string();
}

Result<std::string> absolute_path(const std::string& path) {
  std::error_code error;
  auto resolved = std::filesystem::absolute(path, error);
  if (!error) resolved = std::filesystem::weakly_canonical(resolved, error);
  if (error) return failure("cannot resolve {}: {}", path, error.message());
  return (resolved.has_filename() ? resolved : resolved.parent_path()).string();
}

Result<ChildProcess> ChildProcess::start(const std::vector<std::string>& command,
                                         const std::string& log_file) {
  const Descriptor input(::open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (!input.valid()) return errno_failure("open", "/dev/null");
  const Descriptor output(
      ::open(log_file.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
  if (!output.valid()) return errno_failure("open", log_file);

  std::vector<std::string> words = command;
  std::vector<char*> arguments;
  arguments.reserve(words.size() + 1);
  for (std::string& word : words) arguments.push_back(word.data());
  arguments.push_back(nullptr);

  keep_exit_statuses();
  const pid_t parent = ::getpid();
  const pid_t child = ::fork();
  if (child < 0) return errno_failure("start", command.front());
  if (child == 0) become(arguments.data(), input.get(), output.get(), parent);
  return ChildProcess(child);
}

ChildProcess::~ChildProcess() {
  kill();
  if (running_) ::waitpid(pid_, nullptr, 0);
}

void ChildProcess::ask_to_stop() const {
  if (!running_) return;
  ::kill(pid_, SIGTERM);
  ::kill(pid_, SIGCONT);  // The user may have frozen it.
}

void ChildProcess::kill() const {
  if (running_) ::kill(pid_, SIGKILL);
}

void ChildProcess::freeze() const {
  if (running_) ::kill(pid_, SIGSTOP);
}

void ChildProcess::thaw() const {
  if (running_) ::kill(pid_, SIGCONT);
}

std::optional<std::string> ChildProcess::reap() {
  int status = 0;
  if (!running_ || ::waitpid(pid_, &status, WNOHANG) != pid_) return std::nullopt;
  running_ = false;
  if (WIFSIGNALED(status)) return fmt::format("was killed by signal {}", WTERMSIG(status));
  return fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace paceline
