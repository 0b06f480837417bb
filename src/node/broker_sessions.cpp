#include "node/broker_sessions.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "controller/membership.h"

namespace paceline {
namespace {

constexpr int checks_per_timeout = 8;

// A stopping broker waits for the others to take over, but not for one that is stuck.
constexpr Duration longest_handover = 1s;

}  // namespace

BrokerSessions::BrokerSessions(Loop& loop, Logger& logger, const NodeSecurity& security,
                               NodeId self, Duration timeout, std::function<void()> on_news)
    : loop_(loop),
      logger_(logger),
      security_(security),
      self_(self),
      timeout_(timeout),
      on_news_(std::move(on_news)),
      last_check_(loop.now()),
      check_(loop, [this] { on_deadline(); }) {
  check_.arm(timeout_ / checks_per_timeout);
}

void BrokerSessions::renew(Session& session) { session.expires = loop_.now() + timeout_; }

void BrokerSessions::track(const Image& image) {
  std::erase_if(sessions_,
                [&](const auto& entry) { return image.find_broker(entry.first) == nullptr; });
  image.for_each_broker([&](const BrokerRecord& broker) {
    Session& session = sessions_[broker.description.id];
    if (session.epoch != broker.epoch) {
      session = {.epoch = broker.epoch};
      if (has_tracked_ || broker.state != BrokerState::fenced) renew(session);
    }
    if (session.expires && !session.watch) {
      const Hello hello{
          .purpose = PeerPurpose::watch, .cluster_id = image.cluster().id, .node = self_};
      session.watch =
          std::make_unique<BrokerWatch>(loop_, logger_, security_, broker, hello, on_news_);
    }
  });
  has_tracked_ = true;
}

void BrokerSessions::on_heartbeat(const Image& image, NodeId broker, const Heartbeat& heartbeat) {
  Session* session = find_in(sessions_, broker);
  if (session == nullptr || heartbeat.epoch != session->epoch) return;
  renew(*session);
  session->heard = loop_.now();
  session->wants_to_stop |= heartbeat.wants_to_stop;
  session->applied = heartbeat.applied;
  if (!session->watch) track(image);
  const BrokerState wanted = session->wants_to_stop ? BrokerState::fenced : BrokerState::active;
  const bool someone_waits = std::ranges::any_of(
      sessions_, [](const auto& entry) { return entry.second.handed_over_at.has_value(); });
  if (image.find_broker(broker)->state != wanted || someone_waits) on_news_();
}

bool BrokerSessions::is_alive(NodeId broker) const {
  const Session* session = find_in(sessions_, broker);
  return session != nullptr && session->expires &&
         !(session->watch && session->watch->has_seen_death());
}

bool BrokerSessions::was_heard_lately(NodeId broker) const {
  const Session* session = find_in(sessions_, broker);
  return session != nullptr && session->heard > loop_.now() - (timeout_ / 2);
}

bool BrokerSessions::all_have_applied(const Image& image, MetadataIndex index) const {
  return std::ranges::all_of(sessions_, [&](const auto& entry) {
    return entry.second.applied >= index || !image.is_active(entry.first);
  });
}

void BrokerSessions::on_deadline() {
  // If we were the one who stood still, the brokers' silence says nothing about them.
  const bool we_stalled = loop_.now() - std::exchange(last_check_, loop_.now()) > timeout_ / 2;
  Instant next = loop_.now() + (timeout_ / checks_per_timeout);
  for (auto& [id, session] : sessions_) {
    if (!session.expires) continue;
    if (we_stalled) renew(session);
    if (session.expires <= loop_.now()) {
      session.expires.reset();
      on_news_();
    } else {
      next = std::min(next, session.expires.value_or(next));
    }
  }
  check_.arm_at(next);
}

void BrokerSessions::reconcile(Draft& draft) {
  // The dead first, so that nothing is handed to them.
  for (const bool alive : {false, true}) {
    for (auto& [id, session] : sessions_) {
      if (is_alive(id) == alive && draft.image().find_broker(id)->epoch == session.epoch)
        reconcile(draft, id, session);
    }
  }
}

void BrokerSessions::reconcile(Draft& draft, NodeId id, Session& session) {
  if (!is_alive(id)) {
    const bool died = session.watch && session.watch->has_seen_death();
    if (draft.image().is_online(id))
      reached(died ? Mark::fenced_on_refusal : Mark::fenced_on_silence);
    if (!died)
      draft.evidence_against(id).silent_ms =
          to_millis(session.heard ? loop_.now() - *session.heard : timeout_);
    set_broker_state(draft, id, BrokerState::fenced,
                     died ? ChangeCause::broker_died : ChangeCause::broker_silent);
    // If it is alive after all, behind a firewall that refuses us, this keeps it from flapping.
    if (died) set_broker_reachable(draft, id, false);
    session = {.epoch = session.epoch, .wants_to_stop = session.wants_to_stop};
    return;
  }
  if (session.wants_to_stop) return advance_stop(draft, id, session);
  if (session.watch && session.watch->is_connected()) set_broker_reachable(draft, id, true);
  if (session.heard && !draft.image().is_online(id))
    set_broker_state(draft, id, BrokerState::active, ChangeCause::broker_returned);
}

// The broker goes on answering until the others know who leads now, so it can send clients there.
void BrokerSessions::advance_stop(Draft& draft, NodeId id, Session& session) {
  if (!draft.image().is_online(id)) return;
  if (!session.handed_over_at) {
    const bool changes = draft.image().is_active(id);
    set_broker_state(draft, id, BrokerState::stopping, ChangeCause::broker_stopping);
    session.handed_over_at = changes ? successor(draft.image().index()) : draft.image().index();
    session.stop_deadline = loop_.now() + longest_handover;
    if (changes) return;
  }
  if (all_have_applied(draft.image(), *session.handed_over_at) ||
      loop_.now() >= session.stop_deadline) {
    set_broker_state(draft, id, BrokerState::fenced, ChangeCause::broker_stopping);
    session.handed_over_at.reset();
  }
}

}  // namespace paceline
