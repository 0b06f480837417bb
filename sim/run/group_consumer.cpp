#include "sim/run/group_consumer.h"

#include "base/ranges.h"
#include "base/text.h"
#include "protocol/offset_commit.h"
#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

class ClassicConsumer final : public GroupConsumer, private MemberHandler {
 public:
  ClassicConsumer(Stage& on, GroupHistory& history, std::size_t seat)
      : GroupConsumer(on, history, seat) {
    enter();
  }

  void leave() override {
    hold(0, {});
    member_->leave([](const Refusable<>&) {});
  }

 private:
  void enter() {
    member_.emplace(client.cluster, static_cast<MemberHandler&>(*this),
                    MemberOptions{.group = std::string{group_name},
                                  .topics = {topic()},
                                  .instance = instance(),
                                  .session_timeout = plan.session,
                                  .rebalance_timeout = plan.session,
                                  .heartbeat_interval = plan.session / 4,
                                  .request_timeout = 2s});
  }

  void on_assigned(const MemberShare& share) override {
    std::vector<std::int32_t> partitions;
    for (const NamedPartition& partition : share.partitions) partitions.push_back(partition.index);
    hold(share.generation, std::move(partitions));
  }
  void on_revoked(Revocation /*reason*/) override { hold(0, {}); }

  // A delayed join from an earlier life can take the instance id away.
  void on_group_error(const Refusal& error) override {
    if (error.code != ErrorCode::fenced_instance_id)
      stage.timeline.require(failure("a member was refused: {}", name_of(error.code)));
    hold(0, {});
    enter();
  }

  void commit(std::int32_t partition, Offset offset, Callback<bool> done) override {
    member_->commit({{{topic(), partition}, offset}},
                    [done = std::move(done)](const Refusable<>& outcome) mutable {
                      done(outcome.has_value());
                    });
  }

  std::optional<GroupMember> member_;
};

// With group.protocol=consumer. It sends every field in every heartbeat.
class HeartbeatConsumer final : public GroupConsumer {
 public:
  HeartbeatConsumer(Stage& on, GroupHistory& history, std::size_t seat)
      : GroupConsumer(on, history, seat),
        id_(Uuid::generate(on.world.random()).to_string()),
        coordinator_(client.cluster, std::string{group_name}),
        next_beat_(client.loop, [this] { beat(); }) {
    next_beat_.arm({});
  }

  void leave() override {
    hold(0, {});
    next_beat_.cancel();
    coordinator_.abandon_requests();
    coordinator_.send(ConsumerGroupHeartbeatRequest{std::string{group_name}, id_,
                                                    instance() ? -2 : -1, instance()},
                      2s, [](const auto& /*response*/) {});
  }

 private:
  void beat() {
    ConsumerGroupHeartbeatRequest request{
        .group = std::string{group_name},
        .member = id_,
        .member_epoch = epoch_,
        .instance = instance(),
        .rebalance_timeout_ms = static_cast<std::int32_t>(to_millis(plan.session)),
        .assignor = plan.assignor,
        .owned = owned_};
    if (plan.uses_pattern) {
      request.pattern = topic().substr(0, 2) + ".*";
    } else {
      request.topics = std::vector{topic()};
    }
    coordinator_.send(std::move(request), 2s,
                      [this](const Answered<ConsumerGroupHeartbeatResponse>& response) {
                        next_beat_.arm(200ms);
                        if (response) on_answer(*response);
                      });
  }

  void on_answer(const ConsumerGroupHeartbeatResponse& response) {
    using enum ErrorCode;
    if (is_coordinator_trouble(response.error)) return coordinator_.forget();
    if (!contains(std::array{none, fenced_member_epoch, unknown_member_id, unreleased_instance_id,
                             fenced_instance_id, group_id_not_found},
                  response.error))
      stage.timeline.require(failure("a member was refused: {}", name_of(response.error)));
    epoch_ = response.error == none ? response.member_epoch : 0;
    if (response.error != none) owned_.clear();
    if (response.assignment) owned_ = response.assignment->topics;
    hold(epoch_, owned_.empty() ? std::vector<std::int32_t>{} : owned_.front().partitions);
    if (response.error == none) next_beat_.arm(from_millis(response.heartbeat_interval_ms));
  }

  void commit(std::int32_t partition, Offset offset, Callback<bool> done) override {
    OffsetCommitRequest request{std::string{group_name}, epoch_, id_, instance()};
    request.topics.push_back({.name = topic(), .partitions = {{partition, offset}}});
    coordinator_.send(
        std::move(request), 2s,
        [done = std::move(done)](const Answered<OffsetCommitResponse>& response) mutable {
          done(response && response->topics.at(0).partitions.at(0).error == ErrorCode::none);
        });
  }

  std::string id_;
  std::int32_t epoch_ = 0;
  std::vector<PartitionsOfTopic> owned_;
  CoordinatorClient coordinator_;
  Timer next_beat_;
};

}  // namespace

std::unique_ptr<GroupConsumer> GroupConsumer::start(Stage& stage, GroupHistory& history,
                                                    std::size_t seat) {
  if (stage.plan.group->is_classic) return std::make_unique<ClassicConsumer>(stage, history, seat);
  return std::make_unique<HeartbeatConsumer>(stage, history, seat);
}

GroupConsumer::GroupConsumer(Stage& on, GroupHistory& history, std::size_t seat)
    : stage(on),
      plan(*on.plan.group),
      client(on, on.plan.client_hosts[seat % on.plan.client_hosts.size()]),
      history_(history),
      holder_{seat},
      next_commit_(client.loop, [this] { commit_one(); }) {
  next_commit_.arm({});
}

std::optional<std::string> GroupConsumer::instance() const {
  return holder_.seat < plan.static_seats ? std::optional{fmt::format("seat-{}", holder_.seat)}
                                          : std::nullopt;
}

void GroupConsumer::hold(std::int32_t epoch, std::vector<std::int32_t> partitions) {
  if (epoch == holder_.epoch && partitions == partitions_) return;
  holder_.epoch = epoch;
  partitions_ = std::move(partitions);
  stage.timeline.add(
      client.process.host().name(),
      fmt::format("member {} holds [{}] in epoch {}", holder_.seat, join(partitions_), epoch));
  for (const std::int32_t partition : partitions_) {
    if (const Result<> granted = history_.on_granted(partition, holder_);
        !excuses_losses(stage.plan.hazard))
      stage.timeline.require(granted);
  }
}

void GroupConsumer::commit_one() {
  Random& random = stage.world.random();
  next_commit_.arm(random.duration({}, plan.longest_commit_gap));
  if (partitions_.empty()) return;
  const std::int32_t partition = any_in(random, partitions_);
  const Offset offset = history_.on_commit_sent(partition, holder_, stage.world.now());
  commit(partition, offset, [this, offset](bool is_acknowledged) {
    if (!is_acknowledged) return;
    if (const Result<> allowed = history_.on_commit_acknowledged(offset, stage.world.now());
        !excuses_losses(stage.plan.hazard))
      stage.timeline.require(allowed);
  });
}

}  // namespace paceline::sim
