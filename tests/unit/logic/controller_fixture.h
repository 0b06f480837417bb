#pragma once

#include "controller/configs.h"
#include "controller/membership.h"
#include "controller/topics.h"
#include "tests/unit/fixtures.h"

namespace paceline {

// A controller's decisions, each committed as soon as it is made.
class ControlledCluster {
 public:
  ControlledCluster() {
    commit([](Draft& draft) { take_over(draft, NodeId{100}, {}); });
  }

  void commit(const std::function<void(Draft&)>& decision) {
    Draft draft(image, random_);
    decision(draft);
    image.apply(draft.delta(), successor(image.index()));
    warnings = draft.warnings();
  }

  // From a process that has just started on the broker's usual disk.
  Register new_process(NodeId id) {
    return {.broker = {.id = id,
                       .incarnation = Uuid::generate(random_),
                       .started_at = Timestamp{raw(image.index())},
                       .directories = {Uuid{1, static_cast<std::uint64_t>(id)}},
                       .shard_count = 1}};
  }
  std::expected<void, RegistrationRefused> enrol(const Register& request,
                                                 bool old_session_alive = false) {
    std::expected<void, RegistrationRefused> outcome;
    commit([&](Draft& draft) { outcome = register_broker(draft, request, old_session_alive, {}); });
    return outcome;
  }
  void start(const Register& request) {
    EXPECT_TRUE(enrol(request));
    unfence(request.broker.id);
  }
  void start(NodeId id) { start(new_process(id)); }
  // Brokers from 1 up, one for each letter, which names its rack.
  void start_in_racks(std::string_view racks) {
    for (NodeId id = b1; const char rack : racks) {
      Register request = new_process(std::exchange(id, successor(id)));
      request.broker.rack = std::string{rack};
      start(request);
    }
  }
  void fence(NodeId id) { set_state(id, BrokerState::fenced, ChangeCause::broker_died); }
  void unfence(NodeId id) { set_state(id, BrokerState::active, ChangeCause::broker_returned); }
  BrokerEpoch epoch_of(NodeId id) const { return image.find_broker(id)->epoch; }

  Image image;
  std::vector<std::string> warnings;  // Of the latest decision.

 private:
  void set_state(NodeId id, BrokerState state, ChangeCause cause) {
    commit([&](Draft& draft) { set_broker_state(draft, id, state, cause); });
  }

  Random random_{1};
};

}  // namespace paceline
