// What clients send to a group coordinator, and what it reads back from its log. Each piece is a
// request's key and body. Any other first byte lets time pass, or brings a failover.

#include "coordinator/group_table.h"
#include "protocol/consumer_messages.h"
#include "protocol/served_requests.h"
#include "tests/fuzz/targets/input.h"
#include "tests/fuzz/targets/small_cluster.h"

namespace paceline::fuzz {
namespace {

constexpr std::uint8_t time_passes = 0;
constexpr std::uint8_t coordinator_fails = 1;
constexpr std::uint8_t log_is_spoilt = 2;  // The rest replaces the last entry's value.

class FuzzedCoordinator {
 public:
  FuzzedCoordinator() { fail_over(); }
  ~FuzzedCoordinator() {
    table_->abandon(ErrorCode::not_coordinator);
    table_.reset();
    INVARIANT(unanswered_ == 0, "{} requests were never answered", unanswered_);
    INVARIANT(world_.bytes_used == 0, "{} bytes are still counted", world_.bytes_used);
  }

  void receive(const Bytes& piece) {
    const std::uint8_t kind = piece.data()[0];
    for_each_served_request([&]<typename Request>() {
      if constexpr (requires(Request request) { this->serve(request); }) {
        if (kind != Request::api.key) return;
        if (const auto request = decode<Request>(piece.from(1), Request::api.newest()))
          serve(*request);
      }
    });
    if (kind == time_passes) {
      world_.now += 4s;
      table_->on_time();
    }
    if (kind == log_is_spoilt && !log_.empty()) log_.back().value = piece.from(1);
    is_spoilt_ |= kind == log_is_spoilt;
    if (kind == coordinator_fails || kind == log_is_spoilt) fail_over();
    for (const auto& change : table_->take_changes())
      log_.insert(log_.end(), change.begin(), change.end());
    table_->on_committed(Offset{std::ssize(log_)});
  }

  void serve(const JoinGroupRequest& request) { table_->join(request, {3}, answer()); }
  void serve(const SyncGroupRequest& request) { table_->sync(request, answer()); }
  void serve(const HeartbeatRequest& request) { table_->heartbeat(request, answer()); }
  void serve(const LeaveGroupRequest& request) { table_->leave(request, answer()); }
  void serve(const OffsetCommitRequest& request) { table_->commit(request, 10, answer()); }
  void serve(const TxnOffsetCommitRequest& request) {
    OffsetCommitRequest plain{.group = request.group};
    for (const auto& topic : request.topics) plain.topics.push_back({topic.name, topic.id, {{}}});
    table_->commit(plain, 10, answer(), ProducerIdentity{request.producer, request.epoch});
  }
  void serve(const EndTxnRequest& request) {
    table_->end_transaction(
        {{request.producer, request.epoch}, request.commits ? Ending::commit : Ending::abort},
        answer());
  }
  void serve(const OffsetDeleteRequest& request) { table_->delete_offsets(request, answer()); }
  void serve(const ConsumerGroupHeartbeatRequest& request) {
    table_->heartbeat(request, {1}, answer());
  }
  void serve(const DeleteGroupsRequest& request) {
    for (const std::string& group : request.groups) {
      table_->describe_classic(group, answer());
      table_->describe_consumer(group, answer());
      table_->fetch({group}, answer());
      table_->delete_group(group, answer());
    }
  }

 private:
  struct CountedAnswer {
    int& unanswered;
    void operator()(const auto& /*outcome*/) const { --unanswered; }
  };
  CountedAnswer answer() { return {++unanswered_}; }

  void fail_over() {
    if (table_) table_->abandon(ErrorCode::not_coordinator);
    table_.emplace(world_);
    for (const StateEntry& entry : log_) {
      const Result<> replayed = table_->replay(entry);
      INVARIANT(replayed || is_spoilt_, "an entry cannot be read back: {}",
                replayed.error().message);
    }
    table_->resume(Offset{std::ssize(log_)});
  }

  GroupWorld world_{small_cluster(), GroupSettings{{}}, Random{1}, 64 * kib};
  std::vector<StateEntry> log_;
  bool is_spoilt_ = false;
  int unanswered_ = 0;
  std::optional<GroupTable> table_;
};

void run_groups(std::string_view input) {
  FuzzedCoordinator coordinator;
  for (const Bytes& piece : pieces_of(input)) coordinator.receive(piece);
}

template <typename Request>
std::string asking(const Request& request) {
  return piece(Request::api.key, as_text(encode(request, Request::api.newest()).view()));
}

std::string classic_seed() {
  JoinGroupRequest join{.group = "g", .session_timeout_ms = 6000, .rebalance_timeout_ms = 6000};
  join.instance = "a";
  join.protocol_type = consumer_protocol_type;
  join.protocols = {{"range", encode_consumer_message(ConsumerSubscription{{"orders"}})}};
  // The id that the coordinator will draw.
  GroupWorld world{small_cluster(), GroupSettings{{}}, Random{1}, 64 * kib};
  GroupTable table{world};
  table.join(join, {3}, [](const auto& /*outcome*/) {});
  std::string id;
  table.describe_classic("g", [&](const auto& group) { id = group.value().members.at(0).id; });
  table.on_committed({});
  return asking(join) + piece(time_passes, "") +
         asking(SyncGroupRequest{.group = "g", .generation = 1, .member = id}) +
         piece(coordinator_fails, "") + asking(HeartbeatRequest{"g", 1, id}) + asking(join) +
         asking(LeaveGroupRequest{.group = "g", .members = {{.instance = "a"}}});
}

Seeds group_seeds() {
  ConsumerGroupHeartbeatRequest join{.group = "g", .member = "a", .rebalance_timeout_ms = 1000};
  join.topics = {"orders"};
  join.owned.emplace();
  ConsumerGroupHeartbeatRequest rival = join;
  rival.member = "b";
  rival.instance = rival.pattern = "o.*";
  const std::string consumers = asking(join) + asking(rival) + asking(join) +
                                piece(coordinator_fails, "") +
                                asking(ConsumerGroupHeartbeatRequest{"g", "b", -2, rival.instance});
  OffsetCommitRequest commit{.group = "g"};
  commit.topics.push_back(
      {.id = small_cluster().find_topic("orders")->id, .partitions = {{0, Offset{5}}}});
  const std::string tidy =
      asking(OffsetDeleteRequest{"g", {{"orders", {{0}}}}}) + asking(DeleteGroupsRequest{{"g"}});
  const std::string pending =
      asking(TxnOffsetCommitRequest{.group = "g", .topics = {{.id = commit.topics[0].id}}});
  return {pending + piece(coordinator_fails, "") + asking(EndTxnRequest{.commits = true}) +
              pending + tidy,
          classic_seed() + consumers, asking(commit) + consumers + tidy,
          asking(commit) + classic_seed() + tidy,
          consumers + piece(log_is_spoilt, std::string(20, '\0')) + asking(join)};
}

}  // namespace

const Target groups_target{"groups", run_groups, group_seeds};

}  // namespace paceline::fuzz
