#include "cli/dev_supervisor.h"

#include <csignal>

#include "admin/json.h"
#include "base/text.h"
#include "platform/terminal.h"

namespace paceline {
namespace {

constexpr Duration probe_interval = 10ms;
constexpr Duration slow_start = 10s;

// How long nodes get to stop by themselves. After a failed start they have little to hand over.
constexpr Duration stop_grace = 20s;
constexpr Duration failed_start_grace = 2s;

}  // namespace

DevSupervisor::DevSupervisor(EpollLoop& loop, Disk& disk, DevPlan plan, bool prints_json)
    : loop_(loop),
      disk_(disk),
      plan_(std::move(plan)),
      prints_json_(prints_json),
      signals_(loop, {SIGINT, SIGTERM, SIGCHLD}, [this](int signal) { on_signal(signal); }),
      probes_(std::in_place, loop, ClientOptions{}),
      next_probe_(loop, [this] { probe_brokers(); }),
      slow_start_(loop,
                  [this] {
                    const DevNode& node = plan_.nodes()[brokers_ready_ % plan_.broker_count()];
                    write_complaint(
                        fmt::format("still waiting for {}; see {}", node.name(), node.log_file()));
                  }),
      stop_deadline_(loop, [this] { kill_stragglers(); }),
      lab_(loop, members_, [this] { return phase_ == Phase::running; }) {
  for (const DevNode& node : plan_.nodes()) members_.emplace_back(loop, disk, plan_, node);
}

Result<> DevSupervisor::run() {
  console_ = TRY(lab_.listen(plan_.console(), plan_.may_move_console()));
  const std::string address = console_.to_string() + "\n";
  const ByteView content = as_bytes(address);
  const auto file = TRY(disk_.open(console_address_file(plan_.data_dir()), OpenMode::emptied));
  TRY(file->write(0, {&content, 1}));

  // The controller goes first, since the brokers can do nothing without it.
  TRY(members_.back().launch());
  for (std::size_t i = 0; i < plan_.broker_count(); ++i) TRY(members_[i].launch());
  next_probe_.arm(probe_interval);
  slow_start_.arm(slow_start);
  loop_.run();
  return outcome_;
}

// Asks each broker in turn, until it knows of all the others.
void DevSupervisor::probe_brokers() {
  if (brokers_ready_ == plan_.broker_count()) return brief_lab();
  MetadataRequest request;
  request.topics.emplace();
  probes_->to(plan_.nodes()[brokers_ready_].endpoint)
      .send(std::move(request), 2s, [this](const Answered<MetadataResponse>& metadata) {
        if (!metadata || !lists_every_broker(*metadata)) return next_probe_.arm(probe_interval);
        ++brokers_ready_;
        probe_brokers();
      });
}

void DevSupervisor::brief_lab() {
  probes_->to(plan_.nodes().front().endpoint)
      .send(StatusCollector::request_for_image(), 2s,
            [this](const Answered<InspectBrokerResponse>& answer) {
              if (!answer) return next_probe_.arm(probe_interval);
              Result<> learned = lab_.learn_from(*answer);
              learned ? announce() : begin_stop(std::move(learned));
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
  for (const DevMember& member : members_) pids.push_back(member.pid());
  write_output(prints_json_ ? json_text(plan_.report(pids, console_)) + "\n"
                            : plan_.welcome(pids, console_));
  if (auto flushed = flush_output(); !flushed) begin_stop(std::move(flushed));
}

void DevSupervisor::on_signal(int signal) {
  if (signal != SIGCHLD) {
    // Only an impatient second Ctrl-C hurries it: tools such as timeout(1) send SIGTERM twice.
    if (phase_ <= Phase::running) return begin_stop({});
    if (signal == SIGINT && loop_.now() > stop_began_ + 500ms) kill_stragglers();
    return;
  }
  for (DevMember& member : members_) {
    if (const auto death = member.reap()) on_death(member, *death);
  }
  const auto is_running = [](const DevMember& member) { return member.running(); };
  if (phase_ == Phase::running && std::ranges::none_of(members_, is_running)) {
    begin_stop(failure("every node that dev started has ended"));
  }
  continue_stop();
}

void DevSupervisor::on_death(DevMember& member, const DevMember::Death& death) {
  const DevNode& node = member.node();
  const auto& [how, complaint, wants_restart] = death;
  if (phase_ > Phase::running) return;
  if (wants_restart) {
    if (const Result<> launched = member.launch(); !launched)
      write_complaint(launched.error().message);
  } else if (phase_ == Phase::running) {
    write_complaint(fmt::format("{} (pid {}) {}{}; restart it with: {}", node.name(), member.pid(),
                                how, complaint ? ": " + *complaint : "",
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
  for (DevMember& member : members_) {
    if (is_being_stopped(member)) member.end(Fault::Kind::stop);
  }
  stop_deadline_.arm(outcome_ ? stop_grace : failed_start_grace);
}

bool DevSupervisor::is_being_stopped(const DevMember& member) const {
  return member.running() && phase_ == (member.node().is_controller ? Phase::stopping_controller
                                                                    : Phase::stopping_brokers);
}

void DevSupervisor::continue_stop() {
  const auto awaited = [this](const DevMember& member) { return is_being_stopped(member); };
  if (phase_ == Phase::stopping_brokers && std::ranges::none_of(members_, awaited)) {
    stop_nodes(Phase::stopping_controller);
  }
  if (phase_ == Phase::stopping_controller && std::ranges::none_of(members_, awaited)) loop_.stop();
}

void DevSupervisor::kill_stragglers() {
  for (DevMember& member : members_) {
    if (!is_being_stopped(member)) continue;
    if (outcome_) write_complaint(member.node().name() + " has not stopped; killing it");
    member.end(Fault::Kind::kill);
  }
}

}  // namespace paceline
