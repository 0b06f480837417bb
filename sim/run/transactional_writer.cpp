#include "sim/run/transactional_writer.h"

#include "protocol/add_offsets_to_txn.h"
#include "protocol/add_partitions_to_txn.h"
#include "protocol/end_txn.h"
#include "protocol/init_producer_id.h"
#include "protocol/produce.h"
#include "protocol/records.h"
#include "protocol/txn_offset_commit.h"
#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

bool is_worth_repeating(ErrorCode error) {
  using enum ErrorCode;
  return is_coordinator_trouble(error) ||
         contains(std::array{concurrent_transactions, not_leader_or_follower, leader_not_available,
                             not_enough_replicas, not_enough_replicas_after_append,
                             kafka_storage_error, unknown_topic_or_partition, unknown_topic_id},
                  error);
}

constexpr auto error_of_first_partition = [](const auto& response) {
  return response.topics.at(0).partitions.at(0).error;
};

}  // namespace

TransactionalWriter::TransactionalWriter(Stage& stage, TransactionHistory& history, std::string id,
                                         Role role)
    : stage_(stage),
      plan_(*stage.plan.transactions),
      random_(stage.world.random()),
      history_(history),
      id_(std::move(id)),
      role_(role),
      raises_epochs_(random_.one_in(2)),
      request_timeout_(role == Role::closing ? 10s : one_of<Duration>(random_, {300ms, 2s, 10s})),
      client_(stage, any_in(random_, stage.plan.client_hosts)),
      coordinator_(client_.cluster, id_, CoordinatorType::transaction),
      group_(client_.cluster, id_),
      leaders_(client_.loop, client_.cluster.options()),
      steps_{{Step::Kind::claim}},
      next_(client_.loop, [this] { attempt(); }) {
  for (const TopicPlan* topic : plan_.data_topics())
    routes_.try_emplace(topic->name, client_.cluster, topic->name, false, [] {});
  next_.arm({});
}

void TransactionalWriter::plan_writes(const TopicPlan& topic, std::int32_t index) {
  const NamedPartition partition{topic.name, index};
  if (!raises_epochs_) steps_.push_back({Step::Kind::add, partition});
  for (int count = random_.between(1, 2); count > 0; --count) {
    const std::string key = &topic == &plan_.ledger
                                ? ""
                                : fmt::format("k{}", (raw(current_) / 8) - random_.between(0, 4));
    steps_.push_back({Step::Kind::write, partition, key,
                      history_.add_write(current_, partition, key, random_.below(200))});
  }
}

void TransactionalWriter::plan_transaction() {
  const bool closes = role_ == Role::closing;
  current_ = history_.begin(id_, *producer_);
  for (const TopicPlan* topic : plan_.data_topics()) {
    for (std::int32_t index = 0; index < topic->partitions; ++index) {
      if (closes || random_.one_in(2) ||
          (topic == &plan_.ledger && index == raw(current_) % topic->partitions))
        plan_writes(*topic, index);
    }
  }
  if (random_.one_in(2)) {
    history_.add_offset(current_);
    if (!raises_epochs_) steps_.push_back({Step::Kind::add_offsets});
    steps_.push_back({Step::Kind::offsets});
  }
  // Such a write must be refused, since no marker would follow it. Later in an epoch it could
  // overtake the last transaction's marker and become part of that, as it can in Kafka.
  const bool forgets_to_add = !closes && !raises_epochs_ && sequences_.empty() && random_.one_in(4);
  if (forgets_to_add) steps_.pop_front();
  steps_.push_back(
      {forgets_to_add || (!closes && random_.one_in(4)) ? Step::Kind::abort : Step::Kind::commit});
}

template <typename Request, typename ErrorOf>
void TransactionalWriter::ask(CoordinatorClient& coordinator, Request request, std::int16_t version,
                              ErrorOf error_of) {
  coordinator.send(
      std::move(request), request_timeout_,
      [this, &coordinator, error_of](const Answered<typename Request::Response>& response) {
        if (!response) return on_outcome(std::nullopt);
        const ErrorCode error = error_of(*response);
        if (is_coordinator_trouble(error)) coordinator.forget();
        on_outcome(error);
      },
      version);
}

void TransactionalWriter::attempt() {
  if (steps_.empty()) plan_transaction();
  const Step& step = steps_.front();
  switch (step.kind) {
    case Step::Kind::claim:
      return claim();
    case Step::Kind::add:
      return ask(coordinator_,
                 AddPartitionsToTxnRequest{id_,
                                           producer_->id,
                                           producer_->epoch,
                                           {{step.partition.topic, {step.partition.index}}}},
                 3, error_of_first_partition);
    case Step::Kind::write:
      return write(step);
    case Step::Kind::add_offsets:
      return ask(coordinator_, AddOffsetsToTxnRequest{id_, producer_->id, producer_->epoch, id_}, 4,
                 [](const auto& response) { return response.error; });
    case Step::Kind::offsets:
      return commit_offsets();
    case Step::Kind::commit:
    case Step::Kind::abort:
      return end(step.kind == Step::Kind::commit);
  }
}

void TransactionalWriter::adopt(ProducerIdentity producer) {
  producer_ = producer;
  sequences_.clear();
  has_stray_request_ = false;
}

void TransactionalWriter::claim() {
  const Duration timeout = role_ == Role::closing ? 20s : plan_.timeout;
  InitProducerIdRequest request{id_, static_cast<std::int32_t>(to_millis(timeout))};
  if (producer_) request = {id_, request.transaction_timeout_ms, producer_->id, producer_->epoch};
  ask(coordinator_, request, 5, [this](const InitProducerIdResponse& response) {
    if (response.error == ErrorCode::none) {
      adopt({response.producer.value(), response.epoch.value()});
      history_.on_claimed(*producer_);
    }
    return response.error;
  });
}

void TransactionalWriter::write(const Step& step) {
  TopicRoutes& routes = routes_.at(step.partition.topic);
  const auto leader = routes.leader_of(step.partition.index);
  if (!leader) return on_outcome(ErrorCode::leader_not_available);
  BatchBuilder batch({.attributes = BatchHeader::transactional_bit,
                      .producer = producer_->id,
                      .producer_epoch = producer_->epoch,
                      .base_sequence = sequences_[step.partition]});
  batch.add({.timestamp = client_.loop.wall_time(),
             .key = as_bytes(step.key),
             .value = as_bytes(step.value)});
  ProduceRequest request{id_, -1, static_cast<std::int32_t>(to_millis(request_timeout_))};
  request.topics.push_back({routes.topic(),
                            routes.topic_id(),
                            {{step.partition.index, Payload{std::move(batch).finish().bytes}}}});
  leaders_.to(leader->endpoint)
      .send(
          std::move(request), request_timeout_,
          [this, &routes, &step](const Answered<ProduceResponse>& response) {
            const auto error =
                response ? std::optional{error_of_first_partition(*response)} : std::nullopt;
            if (error != ErrorCode::none) {
              routes.refresh();
              return on_outcome(error);
            }
            ++sequences_[step.partition];
            history_.on_written(
                step.value,
                written_[step.partition] = response->topics[0].partitions[0].base_offset.value());
            on_outcome(error);
          },
          raises_epochs_ ? 13 : 11);
}

void TransactionalWriter::commit_offsets() {
  TxnOffsetCommitRequest request{id_, id_, producer_->id, producer_->epoch};
  request.topics.push_back({.name = plan_.ledger.name, .partitions = {{0, Offset{raw(current_)}}}});
  ask(group_, std::move(request), raises_epochs_ ? 5 : 4, error_of_first_partition);
}

void TransactionalWriter::end(bool commits) {
  if (commits) history_.on_commit_sent(current_);
  ask(coordinator_, EndTxnRequest{id_, producer_->id, producer_->epoch, commits},
      raises_epochs_ ? 5 : 4, [this, commits](const EndTxnResponse& response) {
        if (response.error != ErrorCode::none) return response.error;
        if (const Result<> sound = commits ? history_.on_commit_acknowledged(current_) : Result<>{};
            !excuses_losses(stage_.plan.hazard))
          stage_.timeline.require(sound);
        if (commits && role_ == Role::closing) closing_offsets_ = written_;
        if (raises_epochs_) adopt({response.producer.value(), response.epoch.value()});
        // The older protocol cannot tell a stray request from one of the next transaction.
        if (has_stray_request_) steps_.push_back({Step::Kind::claim});
        return response.error;
      });
}

// Nothing stands for a request that got no answer.
void TransactionalWriter::on_outcome(std::optional<ErrorCode> error) {
  const Step& step = steps_.front();
  if (error != ErrorCode::none || step.kind != Step::Kind::add) {
    constexpr std::array kinds{"claim",   "add",    "write", "add offsets",
                               "offsets", "commit", "abort"};
    const ProducerIdentity producer = producer_.value_or(ProducerIdentity{});
    stage_.timeline.add(
        client_.process.host().name(),
        fmt::format("{} as {}/{} in transaction {}: {} {}-{}: {}", id_, producer.id, producer.epoch,
                    current_, kinds.at(raw(step.kind)), step.partition.topic, step.partition.index,
                    error ? name_of(*error) : "no answer"));
  }
  has_stray_request_ |= !error;
  const bool is_ordinary = role_ == Role::ordinary;
  if (error == ErrorCode::none) {
    steps_.pop_front();
    has_ended_ = !closing_offsets_.empty();
    const bool dawdles = is_ordinary && random_.one_in(150);
    if (!has_ended_) next_.arm(random_.duration({}, dawdles ? 5s : plan_.longest_gap));
  } else if ((!error || is_worth_repeating(*error)) &&
             (step.kind == Step::Kind::claim || !is_ordinary || !random_.one_in(12))) {
    next_.arm(random_.duration(20ms, 200ms));
  } else {
    recover();
  }
}

void TransactionalWriter::recover() {
  const Step::Kind failed = steps_.front().kind;
  has_ended_ = failed == Step::Kind::claim || role_ == Role::closing;
  const bool aborts = raises_epochs_ && failed != Step::Kind::commit && failed != Step::Kind::abort;
  steps_ = {{aborts ? Step::Kind::abort : Step::Kind::claim}};
  if (!has_ended_) next_.arm(random_.duration(20ms, 200ms));
}

}  // namespace paceline::sim
