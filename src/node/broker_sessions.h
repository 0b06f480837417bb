#pragma once

#include "controller/draft.h"
#include "controller/messages.h"
#include "node/broker_watch.h"

namespace paceline {

// The active controller's knowledge of which brokers are alive. Being wrong here costs
// availability, never data.
class BrokerSessions {
 public:
  // `on_news` means that `reconcile` has something to write.
  BrokerSessions(Loop& loop, Logger& logger, const NodeSecurity& security, NodeId self,
                 Duration timeout, std::function<void()> on_news);

  Duration timeout() const { return timeout_; }

  // Opens sessions for new registrations. At first, every unfenced broker gets a fresh one.
  void track(const Image& image);

  void on_heartbeat(const Image& image, NodeId broker, const Heartbeat& heartbeat);

  bool is_alive(NodeId broker) const;
  bool was_heard_lately(NodeId broker) const;

  // Whether every active broker has applied that much of the metadata.
  bool all_have_applied(const Image& image, MetadataIndex index) const;

  // Fences, unfences and stops brokers to match their sessions.
  void reconcile(Draft& draft);

 private:
  struct Session {
    BrokerEpoch epoch{};
    std::optional<Instant> expires;  // Empty once it has.
    std::optional<Instant> heard;    // A session that was only granted unfences nobody.
    bool wants_to_stop = false;
    std::optional<MetadataIndex> handed_over_at;
    Instant stop_deadline;
    MetadataIndex applied{};
    std::unique_ptr<BrokerWatch> watch;
  };

  void renew(Session& session);
  void on_deadline();
  void reconcile(Draft& draft, NodeId id, Session& session);
  void advance_stop(Draft& draft, NodeId id, Session& session);

  Loop& loop_;
  Logger& logger_;
  const NodeSecurity& security_;
  NodeId self_;
  Duration timeout_;
  std::function<void()> on_news_;
  std::map<NodeId, Session> sessions_;
  bool has_tracked_ = false;
  Instant last_check_;
  Timer check_;
};

}  // namespace paceline
