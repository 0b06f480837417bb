// What brokers send to the active controller, which includes the requests that they pass on for
// clients. Each piece is the sender's id and a frame. Without a frame, it fences or unfences.

#include "base/ranges.h"
#include "controller/calls.h"
#include "controller/elections.h"
#include "controller/handovers.h"
#include "controller/isr_proposals.h"
#include "controller/log_comparison.h"
#include "controller/membership.h"
#include "controller/operations.h"
#include "metadata/checked_apply.h"
#include "protocol/served_requests.h"
#include "tests/fuzz/targets/input.h"
#include "tests/fuzz/targets/small_cluster.h"

namespace paceline::fuzz {
namespace {

void check_partition(const Image& before, const PartitionRecord& record) {
  const auto is_set_of_replicas = [&](const std::vector<NodeId>& nodes) {
    return without(nodes, record.replicas).empty() &&
           std::set(nodes.begin(), nodes.end()).size() == nodes.size();
  };
  INVARIANT(is_set_of_replicas(record.replicas) && is_set_of_replicas(record.isr) &&
                is_set_of_replicas(record.elr) && without(record.elr, record.isr) == record.elr,
            "the ISR and the ELR are not separate sets of replicas");
  const PartitionRecord* old = before.find_partition(record.id);
  INVARIANT(
      old == nullptr || (record.epoch > old->epoch &&
                         (record.leader == old->leader || record.leader_epoch > old->leader_epoch)),
      "a partition changed without a new epoch");
}

class FuzzedController {
 public:
  void receive(const Bytes& piece) {
    const NodeId sender{piece.data()[0] % 4};
    now_ += 400ms;
    commit([&](Draft& draft) {
      if (piece.size() == 1) return toggle(draft, sender);
      std::ignore = dispatch_peer_frame<Register, Heartbeat, ReplicaReports, Call>(
          piece.from(1), [&](const auto& message) {
            check_round_trip(message);
            on(draft, sender, message);
          });
    });
    commit([&](Draft& draft) {
      handovers_.decide(draft, now_);
      comparison_.elect(draft, now_);
      advance_operation(draft);
      relieve_drained_leaders(draft);
      unregister_retired(draft, [](NodeId /*broker*/) { return false; });
    });
  }

 private:
  void commit(const std::function<void(Draft&)>& decision) {
    Draft draft(image_, random_);
    decision(draft);
    if (draft.empty()) return;
    check_round_trip(draft.delta());
    for (const PartitionRecord& record : draft.delta().partitions) check_partition(image_, record);
    const auto next = checked_apply(image_, draft.delta(), successor(image_.index()));
    INVARIANT(next, "brokers would refuse the controller's delta: {}", next.error().message);
    Image decided = draft.image();
    decided.apply({.events = draft.delta().events}, next->index());  // A draft previews no history.
    INVARIANT(next->snapshot() == decided.snapshot(), "a delta is not what was decided");
    image_ = *next;
  }

  static void toggle(Draft& draft, NodeId broker) {
    if (draft.image().find_broker(broker) == nullptr) return;
    const bool was_active = draft.image().is_active(broker);
    set_broker_state(draft, broker, was_active ? BrokerState::fenced : BrokerState::active,
                     was_active ? ChangeCause::broker_died : ChangeCause::broker_returned);
  }

  static void on(Draft& draft, NodeId sender, const Register& request) {
    std::ignore = register_broker(draft, request, draft.image().is_active(sender), {});
  }
  void on(Draft& draft, NodeId sender, const Heartbeat& heartbeat) {
    handovers_.on_heartbeat(draft.image(), sender, heartbeat, now_);
  }
  void on(Draft& draft, NodeId sender, const ReplicaReports& message) {
    for (const IsrProposal& proposal : message.reports.proposals)
      decide_isr_proposal(draft, sender, proposal);
    for (const LogReport& report : message.reports.logs)
      comparison_.on_report(sender, message.epoch, report, now_);
    for (const ConditionReport& report : message.reports.conditions)
      handovers_.on_report(sender, message.epoch, report);
  }
  static void on(Draft& draft, NodeId /*sender*/, const Call& call) {
    const auto pending = parse_call(call);
    if (!pending) return;
    if (pending->wants_more_brokers) pending->wants_more_brokers(draft.image());
    pending->decide(draft);
  }

  Image image_ = small_cluster();
  Random random_{2};
  Instant now_{1h};
  Handovers handovers_{1s};
  LogComparison comparison_;
};

void run_controller(std::string_view input) {
  FuzzedController controller;
  for (const Bytes& piece : pieces_of(input)) controller.receive(piece);
}

template <typename Message>
std::string sent_by(NodeId sender, const Message& message) {
  return static_cast<char>(sender) + frame_piece(message);
}

template <typename Request>
std::string call_with(const Request& request) {
  return sent_by(NodeId{1}, Call{.api_key = Request::api.key,
                                 .version = Request::api.max_version,
                                 .body = encode(request, Request::api.newest())});
}

// Every broker restarts uncleanly, and then reports its log.
std::string best_log_seed(const PartitionRecord& record, Offset shortest) {
  std::string seed;
  Image image = small_cluster();
  Random random{2};
  for (const NodeId id : record.replicas) {
    seed += sent_by(id, registration_of(id, 2));
    Draft draft(image, random);
    register_broker(draft, registration_of(id, 2), true, {}).value();
    image.apply(draft.delta(), successor(image.index()));
  }
  for (const NodeId id : record.replicas) {
    const LogReport report{.partition = record.id,
                           .leader_epoch = image.find_partition(record.id)->leader_epoch,
                           .epochs = {{LeaderEpoch{0}, Offset{0}}},
                           .log_end = shortest + (raw(id) - 1)};
    seed += piece(raw(id), "");
    seed += sent_by(id, ReplicaReports{image.find_broker(id)->epoch, {.logs = {report}}});
  }
  return seed;
}

Seeds call_seeds() {
  CreateTopicsRequest create;
  create.topics.push_back({.name = "spread", .partition_count = 1, .replication_factor = 2});
  create.topics.back().configs.push_back({"retention.ms", "1000"});
  create.topics.push_back({.name = "placed", .partition_count = -1, .replication_factor = -1});
  create.topics.back().assignments.push_back({0, {NodeId{1}, NodeId{2}}});
  CreatePartitionsRequest grow;
  grow.topics.push_back({"orders", 3});
  DeleteTopicsRequest remove;
  remove.topics.push_back({"orders"});
  AlterConfigsRequest replace;
  replace.resources.push_back({ResourceType::topic, "orders", {{"min.insync.replicas", "3"}}});
  IncrementalAlterConfigsRequest alter;
  alter.resources.push_back({ResourceType::topic,
                             "orders",
                             {{.name = "unclean.leader.election.enable", .value = "true"}}});
  const std::string bounce = piece(1, "") + piece(2, "") + piece(3, "") + piece(1, "");
  const auto move_to = [](std::optional<std::vector<NodeId>> target) {
    return call_with(
        AlterPartitionReassignmentsRequest{.topics = {{"orders", {{0, std::move(target)}}}}});
  };
  const std::string moves = move_to({{NodeId{1}}}) + move_to({{NodeId{2}, NodeId{3}}}) + bounce +
                            move_to(std::nullopt) + call_with(UnregisterBrokerRequest{NodeId{3}});
  const AclFilter everything{AclResourceType::any, {}, AclPattern::any, {}, {}, AclOperation::any,
                             AclPermission::any};
  const Bytes salted = Bytes::copy_of(as_bytes(std::string(32, 's')));
  const std::string access =
      call_with(CreateAclsRequest{{{AclResourceType::topic, "ord", AclPattern::prefixed, "User:a",
                                    "::1", AclOperation::read, AclPermission::allow}}}) +
      call_with(DeleteAclsRequest{{everything}}) +
      call_with(AlterUserScramCredentialsRequest{
          .upsertions = {{"a", ScramMechanism::sha_256, 4096, salted, salted}}}) +
      call_with(AlterClientQuotasRequest{{{{{"user", "a"}}, {{"producer_byte_rate", 1000}}}}});
  return {moves,
          access,
          call_with(create),
          call_with(grow),
          call_with(remove),
          call_with(replace),
          call_with(alter) + bounce,
          bounce + call_with(ElectLeadersRequest{})};
}

Seeds operator_seeds(const PartitionRecord& record) {
  const NodeId leaver{3};
  const std::vector<NodeId> kept{NodeId{1}, leaver};
  const std::vector<NodeId> target{NodeId{2}, NodeId{1}};
  const std::string shrink = call_with(
      AlterPartitionReassignmentsRequest{.topics = {{"orders", {{0, kept}, {1, target}}}}});
  const std::string decommission = call_with(StartOperationRequest{
      {.kind = OperationKind::decommission, .broker = leaver, .most_at_once = 1},
      {{record.id, kept, target}}});
  const std::string rebalance =
      call_with(StartOperationRequest{{.most_at_once = 1}, {{record.id, kept, target}}});
  // The first to go is in no ISR or ELR, and returns alone.
  const std::string outage = piece(1, "") + piece(2, "") + piece(3, "") + piece(1, "");
  std::string forced = outage;
  for (std::int32_t epoch = 1; epoch <= 3; ++epoch)
    forced += call_with(ForceElectionRequest{record.id, LeaderEpoch{epoch}, NodeId{1}});
  return {shrink + decommission + piece(3, ""),
          shrink + rebalance + call_with(CancelOperationRequest{}), forced,
          call_with(SetDrainedRequest{*record.leader, true}) + outage +
              call_with(SetDrainedRequest{*record.leader, false})};
}

Seeds controller_seeds() {
  const Image& image = small_cluster();
  const PartitionRecord& record = image.partition(*image.find_topic("orders"), 0);
  const NodeId leader = *record.leader;
  const NodeId follower = record.replicas.back();
  const BrokerEpoch epoch = image.find_broker(leader)->epoch;
  const IsrProposal shrink{record.id, record.epoch, {{leader, epoch}, {follower, epoch}}};
  Seeds seeds = call_seeds();
  std::ranges::move(operator_seeds(record), std::back_inserter(seeds));
  seeds.insert(
      seeds.end(),
      {best_log_seed(record, Offset{10}), best_log_seed(record, Offset{INT64_MIN}),
       sent_by(leader, ReplicaReports{epoch, {.proposals = {shrink}}}),
       sent_by(leader,
               ReplicaReports{epoch, {.conditions = {{record.id, ReplicaCondition::damaged}}}}),
       sent_by(leader, Heartbeat{.epoch = epoch, .stalled_ms = 5000}) +
           sent_by(follower, Heartbeat{.epoch = epoch, .unreachable_leaders = {leader}})});
  return seeds;
}

}  // namespace

const Target controller_target{"controller", run_controller, controller_seeds};

}  // namespace paceline::fuzz
