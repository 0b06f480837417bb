#pragma once

#include "protocol/marker.h"
#include "tests/scenarios/scenario.h"

namespace paceline::sim {

enum class Protocol : std::uint8_t { older, epoch_for_each };

// Creates both internal topics with one partition, which the first of those brokers leads.
void place_coordinators(Scenario& s, const Nodes& replicas);
std::optional<NodeId> transaction_coordinator(Scenario& s);

// A transactional producer of "orders" that sends each request once, to whoever leads by then.
class ScriptedProducer {
 public:
  ScriptedProducer(Scenario& s, Protocol protocol, std::string id = "till");

  ErrorCode add();
  ScriptedClient::Outcome send(const std::string& value, const std::string& key = "key");
  // It adds the partition first, if its protocol needs that.
  ErrorCode write(const std::string& value, const std::string& key = "key");
  ErrorCode commit_offset(Offset offset);
  ErrorCode end(Ending ending, std::optional<NodeId> coordinator = {});

 private:
  Scenario& s_;
  Protocol protocol_;
  std::string id_;
  ProducerIdentity producer_;
  std::int32_t sequence_ = 0;
};

struct CommittedView {
  ErrorCode error = ErrorCode::none;
  Offset stable_end{};
  Offset high_watermark{};
  Values values;
};
// All that a read_committed consumer gets from that broker now.
CommittedView read_committed(Scenario& s, NodeId broker, Offset from = {});
[[nodiscard]] bool comes_to_show(Scenario& s, NodeId broker, const Values& values);
std::expected<Offset, ErrorCode> stable_group_offset(Scenario& s);

}  // namespace paceline::sim
