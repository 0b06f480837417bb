#include "node/active_controller.h"

#include "controller/agreed_settings.h"
#include "controller/elections.h"
#include "controller/isr_proposals.h"
#include "controller/membership.h"
#include "controller/operations.h"
#include "controller/reassignments.h"
#include "metadata/operation.h"
#include "protocol/writer.h"

namespace paceline {
namespace {

// Start-up has settled when no broker has arrived for this long. Until then, a topic that wants
// more replicas than there are brokers waits, or it would be refused or get too few by mere timing.
constexpr Duration settling_time = 2s;

constexpr Duration longest_wait_for_brokers = 500ms;

constexpr int timeouts_of_probation = 6;

}  // namespace

ActiveController::ActiveController(Setup setup)
    : setup_(std::move(setup)),
      sessions_(setup_.loop, setup_.logger, setup_.security, setup_.settings.id,
                setup_.settings.layers().millis("broker.session.timeout.ms"),
                [this] { request_housekeeping(); }),
      handovers_(timeouts_of_probation * setup_.settings.handover_timeout()),
      last_arrival_(setup_.loop.now()),
      decide_soon_(setup_.loop, [this] { decide_next(); }),
      keep_house_again_(setup_.loop, [this] { request_housekeeping(); }),
      release_calls_(setup_.loop, [this] { release_held_calls(); }),
      answer_anyway_(setup_.loop, [this] { answer_spread_changes(); }),
      rebalance_(setup_.loop, [this] {
        enqueue([this](Draft& draft) -> Task {
          return_to_preferred_leaders(draft);
          return [this] { schedule_rebalance(); };
        });
      }) {
  enqueue([this](Draft& draft) -> Task {
    take_over(draft, setup_.settings.id, setup_.settings.file.effective);
    return [this] {
      taken_over_ = true;
      request_housekeeping();
      setup_.on_taken_over();
    };
  });
  schedule_rebalance();
}

void ActiveController::schedule_rebalance() {
  const SettingLayers settings = setup_.settings.layers();
  const std::int64_t seconds =
      std::min<std::int64_t>(settings.number("leader.imbalance.check.interval.seconds"), INT32_MAX);
  if (settings.flag("auto.leader.rebalance.enable")) rebalance_.arm(std::chrono::seconds{seconds});
}

void ActiveController::enqueue(Decision decision) {
  queue_.push_back(std::move(decision));
  decide_soon_.request();
}

void ActiveController::request_housekeeping() {
  wants_housekeeping_ = true;
  decide_soon_.request();
}

void ActiveController::decide_next() {
  while (!after_commit_) {
    // Taking turns, neither kind of work can starve the other.
    const bool keeps_house =
        taken_over_ && wants_housekeeping_ && (queue_.empty() || !kept_house_last_);
    if (!keeps_house && queue_.empty()) return;
    kept_house_last_ = keeps_house;
    Draft draft(setup_.image, setup_.random, setup_.loop.wall_time());
    Task after;
    if (keeps_house) {
      after = keep_house(draft);
    } else {
      Decision decision = std::move(queue_.front());
      queue_.pop_front();
      after = decision(draft);
    }
    for (const std::string& warning : draft.warnings()) setup_.logger.warn("{}", warning);
    if (draft.empty()) {
      after();
    } else {
      after_commit_ = std::move(after);
      setup_.propose(encode(draft.delta()));
    }
  }
}

void ActiveController::on_committed() {
  INVARIANT(after_commit_, "a commit that this controller did not propose");
  Task after = std::move(*after_commit_);
  after_commit_.reset();
  sessions_.track(setup_.image);
  after();
  release_held_calls();
  answer_spread_changes();
  decide_soon_.request();
}

Task ActiveController::keep_house(Draft& draft) {
  wants_housekeeping_ = false;
  sessions_.reconcile(draft);
  // Before the proposals: a leader that must hand over should not first evict its followers.
  handovers_.decide(draft, setup_.loop.now());
  for (const auto& [partition, entry] : std::exchange(proposals_, {}))
    decide_isr_proposal(draft, entry.first, entry.second);
  log_comparison_.elect(draft, setup_.loop.now());
  grow_internal_topics(draft);
  advance_operation(draft);
  relieve_drained_leaders(draft);
  unregister_retired(draft, [this](NodeId id) { return sessions_.is_alive(id); });
  if (!draft.delta().removed_brokers.empty())
    settle_agreed_settings(draft, setup_.settings.file.effective);
  const bool is_operating = running_operation(draft.image()) != nullptr;
  if (log_comparison_.is_waiting() || handovers_.is_waiting()) keep_house_again_.arm_within(1s);
  // A replica that has just joined or been elected may be the one that a leader in trouble needs.
  wants_housekeeping_ = !draft.empty() && (handovers_.is_waiting() || is_operating);
  return [] {};
}

void ActiveController::register_broker(Register request,
                                       Callback<std::optional<RegistrationRefused>> done) {
  enqueue(
      [this, request = std::move(request), done = std::move(done)](Draft& draft) mutable -> Task {
        auto accepted = paceline::register_broker(
            draft, request, sessions_.is_alive(request.broker.id), setup_.settings.file.effective);
        if (!accepted)
          accepted.error().rival_is_heard = sessions_.was_heard_lately(request.broker.id);
        if (!draft.empty()) last_arrival_ = setup_.loop.now();
        return [accepted, done = std::move(done)]() mutable {
          done(accepted ? std::nullopt : std::optional{accepted.error()});
        };
      });
}

HeartbeatReply ActiveController::on_heartbeat(NodeId broker, const Heartbeat& heartbeat) {
  sessions_.on_heartbeat(setup_.image, broker, heartbeat);
  if (handovers_.on_heartbeat(setup_.image, broker, heartbeat, setup_.loop.now()))
    request_housekeeping();
  answer_spread_changes();
  // Unless a draft in flight is about to unfence it.
  return {.may_stop = heartbeat.wants_to_stop && !setup_.image.is_online(broker) && !after_commit_};
}

void ActiveController::on_reports(NodeId broker, ReplicaReports message) {
  const BrokerRecord* sender = setup_.image.find_broker(broker);
  if (sender == nullptr || sender->epoch != message.epoch) return;
  Reports& reports = message.reports;
  for (IsrProposal& proposal : reports.proposals) {
    const PartitionRecord* record = setup_.image.find_partition(proposal.partition);
    if (record != nullptr && record->leader == broker &&
        record->epoch == proposal.partition_epoch) {
      proposals_[record->id] = {broker, std::move(proposal)};
    }
  }
  for (const LogReport& report : reports.logs)
    log_comparison_.on_report(broker, message.epoch, report, setup_.loop.now());
  for (const ConditionReport& report : reports.conditions)
    handovers_.on_report(broker, message.epoch, report);
  request_housekeeping();
}

void ActiveController::call(PendingCall call, Callback<Bytes> done) {
  held_calls_.push_back({std::move(call), std::move(done), setup_.loop.now() + settling_time});
  release_held_calls();
}

void ActiveController::release_held_calls() {
  for (HeldCall& held : std::exchange(held_calls_, {})) {
    const Instant settled = std::min(held.deadline, last_arrival_ + settling_time);
    if (!setup_.is_whole_cluster && setup_.loop.now() < settled && held.call.wants_more_brokers &&
        held.call.wants_more_brokers(setup_.image)) {
      release_calls_.arm_by(settled);
      held_calls_.push_back(std::move(held));
      continue;
    }
    enqueue([this, held = std::move(held)](Draft& draft) mutable -> Task {
      Task answer = [body = held.call.decide(draft), done = std::move(held.done)]() mutable {
        done(std::move(body));
      };
      if (!draft.delta().removed_brokers.empty())
        settle_agreed_settings(draft, setup_.settings.file.effective);
      if (draft.empty() || !held.call.is_seen_by_clients) return answer;
      // It may have ended a move, or given a drained broker something to lead.
      request_housekeeping();
      return [this, answer = std::move(answer)]() mutable {
        spreading_.push_back({setup_.image.index(), setup_.loop.now() + longest_wait_for_brokers,
                              std::move(answer)});
      };
    });
  }
}

void ActiveController::answer_spread_changes() {
  for (; !spreading_.empty(); spreading_.pop_front()) {
    SpreadingChange& change = spreading_.front();
    if (setup_.loop.now() < change.deadline &&
        !sessions_.all_have_applied(setup_.image, change.index)) {
      return answer_anyway_.arm_at(change.deadline);
    }
    change.answer();
  }
}

}  // namespace paceline
