#pragma once

#include <deque>

#include "base/logger.h"
#include "config/node_settings.h"
#include "controller/calls.h"
#include "controller/handovers.h"
#include "controller/log_comparison.h"
#include "node/broker_sessions.h"

namespace paceline {

// One reign of a controller. It decides one draft at a time, each against committed metadata, and
// answers only after the commit. Liveness and ISR changes go before clients' requests.
class ActiveController {
 public:
  struct Setup {
    Loop& loop;
    Logger& logger;
    const NodeSettings& settings;
    const NodeSecurity& security;
    Random& random;
    const Image& image;     // Kept up to date by the owner.
    bool is_whole_cluster;  // No other broker can ever join.
    std::function<void(const Bytes&)> propose;
    std::function<void()> on_taken_over;
  };
  explicit ActiveController(Setup setup);

  bool has_taken_over() const { return taken_over_; }
  Duration session_timeout() const { return sessions_.timeout(); }

  // The draft in flight has been applied to the image.
  void on_committed();

  void register_broker(Register request, Callback<std::optional<RegistrationRefused>> done);
  HeartbeatReply on_heartbeat(NodeId broker, const Heartbeat& heartbeat);
  void on_reports(NodeId broker, ReplicaReports message);

  // Answers once the brokers have the change too, so that a client sees it whichever it asks next.
  void call(PendingCall call, Callback<Bytes> done);

 private:
  // Returns what to do after the commit.
  using Decision = std::move_only_function<Task(Draft&)>;

  struct HeldCall {
    PendingCall call;
    Callback<Bytes> done;
    Instant deadline;
  };
  struct SpreadingChange {
    MetadataIndex index;
    Instant deadline;
    Task answer;
  };

  void enqueue(Decision decision);
  void schedule_rebalance();
  void decide_next();
  Task keep_house(Draft& draft);
  void request_housekeeping();
  void release_held_calls();
  void answer_spread_changes();

  Setup setup_;
  bool taken_over_ = false;
  std::deque<Decision> queue_;
  std::optional<Task> after_commit_;  // Set while a draft is in flight.

  BrokerSessions sessions_;
  LogComparison log_comparison_;
  Handovers handovers_;
  std::map<PartitionId, std::pair<NodeId, IsrProposal>> proposals_;
  bool wants_housekeeping_ = false;
  bool kept_house_last_ = false;

  Instant last_arrival_;  // Of a broker, or of this controller.
  std::vector<HeldCall> held_calls_;
  std::deque<SpreadingChange> spreading_;

  EndOfTurn decide_soon_;
  Timer keep_house_again_;
  Timer release_calls_;
  Timer answer_anyway_;
  Timer rebalance_;
};

}  // namespace paceline
