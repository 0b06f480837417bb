#include "platform/process.h"

#include <fcntl.h>
#include <malloc.h>
#include <sched.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <sys/stat.h>
#include <array>
#include <csignal>
#include <cstdio>

namespace paceline {

std::size_t usable_cores() {
  cpu_set_t cores;
  if (::sched_getaffinity(0, sizeof cores, &cores) != 0) {
    return std::max(1U, std::thread::hardware_concurrency());
  }
  return static_cast<std::size_t>(CPU_COUNT(&cores));
}

std::string host_name() {
  std::array<char, 256> name{};
  return ::gethostname(name.data(), name.size() - 1) == 0 ? name.data() : "localhost";
}

std::uint64_t random_seed() {
  std::uint64_t seed = 0;
  INVARIANT(::getrandom(&seed, sizeof seed, 0) == sizeof seed, "getrandom failed (errno {})",
            errno);
  return seed;
}

std::map<std::string, std::string, std::less<>> environment_variables() {
  std::map<std::string, std::string, std::less<>> variables;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (const std::size_t equals = text.find('='); equals != std::string_view::npos)
      variables.emplace(text.substr(0, equals), text.substr(equals + 1));
  }
  return variables;
}

std::size_t raise_open_file_limit() {
  rlimit limit{};
  ::getrlimit(RLIMIT_NOFILE, &limit);
  const rlimit raised{limit.rlim_max, limit.rlim_max};
  return ::setrlimit(RLIMIT_NOFILE, &raised) == 0 ? raised.rlim_cur : limit.rlim_cur;
}

void keep_new_files_private() { ::umask(::umask(S_IRWXO) | S_IRWXO); }

void prepare_process_for_serving() {
  std::signal(SIGPIPE, SIG_IGN);
  // By default glibc maps and unmaps each buffer of a megabyte, which costs a fault for every page.
  ::mallopt(M_MMAP_THRESHOLD, 4 * mib);
  ::mallopt(M_TRIM_THRESHOLD, 16 * mib);
}

Result<std::string> read_text_file(const std::string& path) {
  constexpr std::size_t largest = 16 * mib;
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file.valid()) return errno_failure("read", path);
  std::string text;
  std::array<char, 4096> chunk{};
  while (text.size() <= largest) {
    const ssize_t count = ::read(file.get(), chunk.data(), chunk.size());
    if (count < 0) return errno_failure("read", path);
    if (count == 0) return text;
    text.append(chunk.data(), static_cast<std::size_t>(count));
  }
  return failure("cannot read {}: it is larger than {} MiB", path, largest / mib);
}

void exit_now(int status) {
  std::fflush(nullptr);
  ::_exit(status);
}

SignalWatcher::SignalWatcher(EpollLoop& loop, const std::vector<int>& signals,
                             Callback<int> on_signal)
    : loop_(loop), on_signal_(std::move(on_signal)) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  ::pthread_sigmask(SIG_BLOCK, &set, nullptr);
  descriptor_ = Descriptor(::signalfd(-1, &set, SFD_NONBLOCK | SFD_CLOEXEC));
  loop_.watch(descriptor_.get(), *this);
}

SignalWatcher::~SignalWatcher() { loop_.forget(descriptor_.get(), *this); }

void SignalWatcher::on_ready(Readiness /*readiness*/) {
  signalfd_siginfo info{};
  while (::read(descriptor_.get(), &info, sizeof info) == sizeof info) {
    on_signal_(static_cast<int>(info.ssi_signo));
  }
}

LoopThread::LoopThread(const std::string& name, std::size_t pool_threads)
    : loop_(pool_threads), thread_([this] { loop_.run(); }) {
  pthread_setname_np(thread_.native_handle(), name.c_str());
}

LoopThread::~LoopThread() {
  loop_.stop();
  thread_.join();
}

}  // namespace paceline
