#include "cli/dev_supervisor.h"

#include <csignal>

#include "base/text.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

constexpr Duration probe_interval = 10ms;
constexpr Duration slow_start = 10s;

// How long nodes get to stop by themselves. After a failed start they have little to hand over.
constexpr Duration stop_grace = 20s;
constexpr Duration failed_start_grace = 2s;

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

DevSupervisor::DevSupervisor(EpollLoop& loop, Disk& disk, DevPlan plan)
    : loop_(loop),
      disk_(disk),
      plan_(std::move(plan)),
      signals_(loop, {SIGINT, SIGTERM, SIGCHLD}, [this](int signal) { on_signal(signal); }),
      probes_(std::in_place, loop, ClientOptions{}),
      next_probe_(loop, [this] { probe_brokers(); }),
      slow_start_(loop,
                  [this] {
                    const DevNode& node = plan_.nodes()[brokers_ready_];
                    write_complaint(
                        fmt::format("still waiting for {}; see {}", node.name(), node.log_file()));
                  }),
      stop_deadline_(loop, [this] { kill_stragglers(); }) {}

Result<> DevSupervisor::run() {
  // The controller goes first, since the brokers can do nothing without it.
  TRY(launch(plan_.nodes().back()));
  for (std::size_t i = 0; i < plan_.broker_count(); ++i) TRY(launch(plan_.nodes()[i]));
  next_probe_.arm(probe_interval);
  slow_start_.arm(slow_start);
  loop_.run();
  return outcome_;
}

Result<> DevSupervisor::launch(const DevNode& node) {
  const std::string settings = plan_.settings_of(node);
  const ByteView content = as_bytes(settings);
  const auto file = TRY(disk_.open(node.settings_file(), OpenMode::emptied));
  TRY(file->write(0, {&content, 1}));

  auto log = TRY(disk_.open(node.log_file(), OpenMode::or_create));
  const std::uint64_t log_start = TRY(log->size());
  ChildProcess process = TRY(ChildProcess::start(plan_.command_of(node), node.log_file()));
  members_.push_back({node, std::move(process), std::move(log), log_start});
  return {};
}

// Asks each broker in turn, until it knows of all the others.
void DevSupervisor::probe_brokers() {
  if (brokers_ready_ == plan_.broker_count()) return announce();
  MetadataRequest request;
  request.topics.emplace();
  probes_->to(plan_.nodes()[brokers_ready_].endpoint)
      .send(std::move(request), 2s, [this](const Answered<MetadataResponse>& metadata) {
        if (!metadata || !lists_every_broker(*metadata)) return next_probe_.arm(probe_interval);
        ++brokers_ready_;
        probe_brokers();
      });
}

bool DevSupervisor::lists_every_broker(const MetadataResponse& metadata) const {
  return std::ranges::all_of(plan_.nodes(), [&](const DevNode& node) {
    // With the port, because a registration from the last run may have another.
    return node.is_controller || std::ranges::any_of(metadata.brokers, [&](const auto& broker) {
             return broker.id == node.id && broker.port == node.endpoint.port;
           });
  });
}

void DevSupervisor::announce() {
  phase_ = Phase::running;
  probes_.reset();
  slow_start_.cancel();
  std::vector<int> pids;
  pids.reserve(members_.size());
  for (const Member& member : members_) pids.push_back(member.process.pid());
  std::ranges::rotate(pids, pids.begin() + 1);  // The plan has the controller last.
  write_output(plan_.welcome(pids));
  if (auto flushed = flush_output(); !flushed) begin_stop(std::move(flushed));
}

void DevSupervisor::on_signal(int signal) {
  if (signal != SIGCHLD) {
    // Only an impatient second Ctrl-C hurries it: tools such as timeout(1) send SIGTERM twice.
    if (phase_ <= Phase::running) return begin_stop({});
    if (signal == SIGINT && loop_.now() > stop_began_ + 500ms) kill_stragglers();
    return;
  }
  for (Member& member : members_) {
    if (const auto how = member.process.reap()) on_death(member, *how);
  }
  const auto is_running = [](const Member& member) { return member.process.running(); };
  if (phase_ == Phase::running && std::ranges::none_of(members_, is_running)) {
    begin_stop(failure("every node that dev started has ended"));
  }
  continue_stop();
}

void DevSupervisor::on_death(const Member& member, const std::string& how) {
  const DevNode& node = member.node;
  if (phase_ > Phase::running) return;
  const auto complaint = last_complaint(*member.log, member.log_start);
  if (phase_ == Phase::running) {
    write_complaint(fmt::format("{} (pid {}) {}{}; restart it with: {}", node.name(),
                                member.process.pid(), how, complaint ? ": " + *complaint : "",
                                plan_.restart_command(node)));
  } else if (complaint) {
    begin_stop(failure("{} ({} did not start)", *complaint, node.name()));
  } else {
    begin_stop(failure("{} {} while starting; see {}", node.name(), how, node.log_file()));
  }
}

void DevSupervisor::begin_stop(Result<> outcome) {
  outcome_ = std::move(outcome);
  stop_began_ = loop_.now();
  probes_.reset();
  next_probe_.cancel();
  slow_start_.cancel();
  // Brokers need the controller in order to stop cleanly.
  stop_nodes(Phase::stopping_brokers);
  continue_stop();
}

void DevSupervisor::stop_nodes(Phase phase) {
  phase_ = phase;
  for (const Member& member : members_) {
    if (is_being_stopped(member)) member.process.ask_to_stop();
  }
  stop_deadline_.arm(outcome_ ? stop_grace : failed_start_grace);
}

bool DevSupervisor::is_being_stopped(const Member& member) const {
  return member.process.running() &&
         phase_ ==
             (member.node.is_controller ? Phase::stopping_controller : Phase::stopping_brokers);
}

void DevSupervisor::continue_stop() {
  const auto awaited = [this](const Member& member) { return is_being_stopped(member); };
  if (phase_ == Phase::stopping_brokers && std::ranges::none_of(members_, awaited)) {
    stop_nodes(Phase::stopping_controller);
  }
  if (phase_ == Phase::stopping_controller && std::ranges::none_of(members_, awaited)) loop_.stop();
}

void DevSupervisor::kill_stragglers() {
  for (const Member& member : members_) {
    if (!is_being_stopped(member)) continue;
    if (outcome_) write_complaint(member.node.name() + " has not stopped; killing it");
    member.process.kill();
  }
}

}  // namespace paceline
