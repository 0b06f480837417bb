#include "node/controller_link.h"

#include "base/ranges.h"

#include "base/text.h"
#include "controller/calls.h"
#include "metadata/replica_condition.h"
#include "node/apply_update.h"

namespace paceline {
namespace {

// Heartbeats double as keepalives, to standby controllers too.
constexpr Duration longest_beat_interval = 500ms;
constexpr Duration silence_limit = 2s;

}  // namespace

// The connection to one controller.
class ControllerLink::Line final : private DialerHandler {
 public:
  Line(ControllerLink& link, const Endpoint& endpoint)
      : dialer(link.setup_.loop, endpoint,
               {.longest_backoff = 100ms,
                .silence_limit = silence_limit,
                .connector = link.setup_.connector},
               *this),
        link_(link) {}

  Dialer dialer;
  std::optional<std::string> refusal;

 private:
  Hello introduce() override {
    return {.purpose = PeerPurpose::control,
            .cluster_id = link_.setup_.directories.cluster_id(),
            .node = link_.setup_.self.id};
  }
  Result<> on_open(const HelloReply& /*reply*/) override {
    refusal.reset();
    return {};
  }
  Result<> on_message(const Bytes& frame) override {
    return dispatch_peer_frame<ControllerActive, RegistrationRefused, MetadataUpdate,
                               HeartbeatReply, CallReply>(
        frame, [&](const auto& message) { return link_.on_message(*this, message); });
  }
  void on_refusal(const HelloReply& reply) override {
    refusal = reply.refusal;
    link_.on_refusal();
  }
  void on_down(const Error& reason) override { link_.on_down(*this, reason); }

  ControllerLink& link_;
};

ControllerLink::ControllerLink(Setup setup)
    : setup_(std::move(setup)),
      beat_(setup_.loop, [this] { beat(); }),
      register_again_(setup_.loop, [this] { send_registration(); }),
      complain_(setup_.loop, [this] {
        setup_.logger.warn("there is no active controller within reach{}", last_problem_);
        complain_.arm(30s);
      }) {
  for (const Endpoint& endpoint : setup_.controllers)
    lines_.push_back(std::make_unique<Line>(*this, endpoint));
  complain_.arm(3s);
  beat();
}

ControllerLink::~ControllerLink() = default;

void ControllerLink::beat() {
  for (const auto& line : lines_) line->dialer.send(heartbeat());
  Duration interval = std::min(setup_.settings.layers().millis("broker.heartbeat.interval.ms"),
                               longest_beat_interval);
  if (announcement_.session_timeout_ms > 0)
    interval = std::min(interval, from_millis(announcement_.session_timeout_ms) / 4);
  beat_.arm(wants_to_stop_ ? std::min<Duration>(interval, 20ms) : interval);
}

void ControllerLink::acknowledge(MetadataIndex index) {
  acknowledged_ = std::max(acknowledged_, index);
  if (active_ != nullptr) active_->dialer.send(heartbeat());
}

void ControllerLink::ask_to_stop() {
  wants_to_stop_ = true;
  beat();
}

Result<> ControllerLink::on_message(Line& line, const ControllerActive& announcement) {
  if (announcement.controller_epoch < setup_.least_controller_epoch) {
    last_problem_ = fmt::format("; {} belongs to a quorum that has since been replaced",
                                line.dialer.endpoint().to_string());
    has_met_replaced_quorum_ = true;
    return {};
  }
  if (announcement.controller_epoch < announcement_.controller_epoch) return {};
  has_met_replaced_quorum_ = false;
  announcement_ = announcement;
  active_ = &line;
  complain_.cancel();
  setup_.handler.on_controller(true);
  send_registration();
  send_outstanding();
  beat();
  return {};
}

void ControllerLink::on_down(Line& line, const Error& reason) {
  // That says more than the addresses that do not answer.
  if (!has_met_replaced_quorum_)
    last_problem_ = fmt::format("; {}: {}", line.dialer.endpoint().to_string(), reason.message);
  if (&line != active_) return;
  active_ = nullptr;
  complain_.arm(3s);
  setup_.handler.on_controller(false);
}

// One stranger among the controllers must not stop a broker. If most refuse us, the stranger is us.
void ControllerLink::on_refusal() {
  std::vector<std::string> refusals;
  for (const auto& line : lines_) {
    if (const auto& refusal = line->refusal) refusals.push_back(*refusal);
  }
  if (2 * refusals.size() <= lines_.size()) return;
  setup_.handler.on_failure(
      {fmt::format("the controllers refuse the data directory {}: {}",
                   setup_.settings.log_directories.front(), printable(refusals.front()))});
}

void ControllerLink::send_registration() {
  if (active_ != nullptr)
    active_->dialer.send(Register{setup_.self, epoch_, setup_.clean_stop_epoch, image_.index()});
}

void ControllerLink::send_outstanding() {
  if (active_ == nullptr || !epoch_) return;
  Reports reports;
  for (const auto& [id, proposal] : proposals_) reports.proposals.push_back(proposal);
  for (const auto& [id, report] : log_reports_) reports.logs.push_back(report);
  for (const auto& [id, condition] : conditions_) reports.conditions.push_back({id, condition});
  active_->dialer.send(ReplicaReports{*epoch_, std::move(reports)});
  for (const auto& [id, open] : calls_) send_call(open.call);
}

Result<> ControllerLink::on_message(Line& /*line*/, const RegistrationRefused& refusal) {
  const Instant now = setup_.loop.now();
  if (!refused_since_) {
    refused_since_ = now;
    if (!refusal.is_final) setup_.logger.warn("waiting to register: {}", refusal.reason);
  }
  // Time alone proves nothing, since each new controller grants a dead process another session.
  const bool has_waited = now - *refused_since_ > 2 * from_millis(announcement_.session_timeout_ms);
  if (refusal.is_final || (has_waited && refusal.rival_is_heard)) {
    setup_.handler.on_failure({"the controller refuses this broker: " + printable(refusal.reason)});
  } else {
    register_again_.arm(100ms);
  }
  return {};
}

// Any controller's stream is part of the one committed log, so it does not matter whose this is.
Result<> ControllerLink::on_message(Line& /*line*/, const MetadataUpdate& update) {
  if (update.index <= image_.index()) return {};
  const auto delta = apply_update(image_, update, setup_.directories);
  const BrokerRecord* record = image_.find_broker(setup_.self.id);
  if (!delta || record == nullptr || record->description.incarnation != setup_.self.incarnation) {
    const Error reason =
        !delta ? delta.error()
        : record == nullptr
            ? Error{fmt::format("broker {} has been unregistered", setup_.self.id)}
            : Error{fmt::format("another process has registered with node.id {}", setup_.self.id)};
    setup_.handler.on_failure(reason);
    return std::unexpected(reason);
  }
  epoch_ = record->epoch;
  forget_settled_reports();
  setup_.handler.on_image({image_, update.is_snapshot ? nullptr : *delta});
  return {};
}

Result<> ControllerLink::on_message(Line& /*line*/, const HeartbeatReply& reply) {
  if (reply.may_stop) setup_.handler.on_may_stop();
  return {};
}

void ControllerLink::report(Reports reports) {
  for (const IsrProposal& proposal : reports.proposals) proposals_[proposal.partition] = proposal;
  for (const LogReport& log : reports.logs) log_reports_[log.partition] = log;
  for (const auto& [partition, condition] : reports.conditions) conditions_[partition] = condition;
  if (active_ != nullptr && epoch_)
    active_->dialer.send(ReplicaReports{*epoch_, std::move(reports)});
}

void ControllerLink::set_vitals(Duration stalled_for, std::vector<NodeId> unreachable_leaders) {
  const bool is_news =
      (stalled_for > 0s) != (stalled_for_ > 0s) || unreachable_leaders != unreachable_leaders_;
  stalled_for_ = stalled_for;
  unreachable_leaders_ = std::move(unreachable_leaders);
  if (is_news && active_ != nullptr) active_->dialer.send(heartbeat());
}

void ControllerLink::forget_settled_reports() {
  std::erase_if(proposals_, [&](const auto& entry) {
    const PartitionRecord* record = image_.find_partition(entry.first);
    return record == nullptr || record->epoch > entry.second.partition_epoch;
  });
  std::erase_if(log_reports_, [&](const auto& entry) {
    const PartitionRecord* record = image_.find_partition(entry.first);
    return record == nullptr || record->leader_epoch > entry.second.leader_epoch;
  });
  std::erase_if(conditions_, [&](const auto& entry) {
    const PartitionRecord* record = image_.find_partition(entry.first);
    return record == nullptr || !contains(record->replicas, setup_.self.id) ||
           condition_of(*record, setup_.self.id) == entry.second;
  });
}

void ControllerLink::call(const ApiInfo& api, Bytes body, Duration timeout,
                          Callback<std::optional<Bytes>> done) {
  const std::int64_t id = next_call_++;
  OpenCall& open = calls_[id];
  open = {{id, api.key, api.max_version, std::move(body)},
          std::move(done),
          std::make_unique<Timer>(setup_.loop, [this, id] { finish_call(id, std::nullopt); })};
  open.timeout->arm(timeout);
  if (active_ == nullptr || send_call(open.call)) return;
  if (std::exchange(warned_of_old_controller_, announcement_.controller_epoch) !=
      announcement_.controller_epoch)
    setup_.logger.warn("the active controller's release is too old for {}; upgrade the controllers",
                       api.name);
}

// One that is held back waits for a newer controller, or for its timeout.
bool ControllerLink::send_call(const Call& call) {
  const bool is_known = knows_call(announcement_, call);
  if (is_known) active_->dialer.send(call);
  return is_known;
}

Result<> ControllerLink::on_message(Line& /*line*/, const CallReply& reply) {
  finish_call(reply.id, reply.body);
  return {};
}

void ControllerLink::finish_call(std::int64_t id, std::optional<Bytes> body) {
  if (auto open = calls_.extract(id)) open.mapped().done(std::move(body));
}

}  // namespace paceline
