#include "cli/dev_member.h"

#include "base/text.h"

namespace paceline {
namespace {

// Long enough to see, and too short for the controller to fence the broker.
constexpr Duration limp_pause = 1400ms;
constexpr Duration limp_run = 100ms;

// What a node that gave up wrote last, without the program's name.
std::optional<std::string> last_complaint(const File& log, std::uint64_t start) {
  const std::uint64_t end = log.size().value_or(0);
  if (end <= start) return std::nullopt;
  const Bytes tail = Bytes::uninitialised(std::min<std::uint64_t>(end - start, 64 * kib));
  if (!log.read(end - tail.size(), tail.writable())) return std::nullopt;
  constexpr std::string_view prefix = "paceline: ";
  std::optional<std::string> complaint;
  for (const std::string& line : split_list(as_text(tail.view()), '\n')) {
    if (line.starts_with(prefix)) complaint = line.substr(prefix.size());
  }
  return complaint;
}

}  // namespace

DevMember::DevMember(Loop& loop, Disk& disk, const DevPlan& plan, const DevNode& node)
    : disk_(disk), plan_(plan), node_(node), next_limp_(loop, [this] { limp(); }) {}

std::string_view DevMember::condition() const {
  if (!running()) return "dead";
  if (pace_ == Pace::full) return "running";
  return pace_ == Pace::slow ? "slow" : "frozen";
}

Result<> DevMember::launch() {
  const std::string settings = plan_.settings_of(node_);
  const ByteView content = as_bytes(settings);
  const auto file = TRY(disk_.open(node_.settings_file(), OpenMode::emptied));
  TRY(file->write(0, {&content, 1}));

  log_ = TRY(disk_.open(node_.log_file(), OpenMode::or_create));
  log_start_ = TRY(log_->size());
  process_.emplace(TRY(ChildProcess::start(plan_.command_of(node_), node_.log_file())));
  return {};
}

Result<> DevMember::apply(Fault::Kind fault) {
  using enum Fault::Kind;
  if (!running())
    return fault == restart ? launch()
                            : failure("{} is not running; restart it first", node_.name());
  switch (fault) {
    case freeze:
      set_pace(Pace::frozen);
      break;
    case slow:
      set_pace(Pace::slow);
      break;
    case resume:
      set_pace(Pace::full);
      break;
    default:
      end(fault);
  }
  return {};
}

void DevMember::end(Fault::Kind how) {
  wants_restart_ = how == Fault::Kind::restart;
  how == Fault::Kind::kill ? process_->kill() : process_->ask_to_stop();
  set_pace(Pace::full);
}

void DevMember::set_pace(Pace pace) {
  pace_ = pace;
  is_paused_ = pace == Pace::frozen;
  is_paused_ ? process_->freeze() : process_->thaw();
  // A frozen node gets a moment to run first, or it would miss its heartbeat.
  pace == Pace::slow ? next_limp_.arm(limp_run) : next_limp_.cancel();
}

void DevMember::limp() {
  is_paused_ = !is_paused_;
  is_paused_ ? process_->freeze() : process_->thaw();
  next_limp_.arm(is_paused_ ? limp_pause : limp_run);
}

std::optional<DevMember::Death> DevMember::reap() {
  auto how = process_ ? process_->reap() : std::nullopt;
  if (!how) return std::nullopt;
  set_pace(Pace::full);
  return Death{std::move(*how), last_complaint(*log_, log_start_),
               std::exchange(wants_restart_, false)};
}

}  // namespace paceline
