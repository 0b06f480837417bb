#include "sim/run/transaction_workload.h"

#include "inspection/replica_status.h"
#include "protocol/internal_topics.h"
#include "protocol/write_txn_markers.h"
#include "sim/run/choose.h"

namespace paceline::sim {

TransactionWorkload::TransactionWorkload(Stage& stage, Cluster& cluster, Admin& admin)
    : stage_(stage),
      cluster_(cluster),
      admin_(admin),
      plan_(*stage.plan.transactions),
      history_(!stage.plan.forgets_producers),
      auditor_(stage, stage.plan.client_hosts.front()) {
  while (seats_.size() < plan_.seats)
    seats_.emplace_back(auditor_.cluster, fmt::format("till-{}", seats_.size()));
}

bool TransactionWorkload::is_ready() {
  std::vector<const TopicPlan*> missing = plan_.data_topics();
  missing.push_back(&plan_.state_topic);
  if (plan_.offsets_topic) missing.push_back(&*plan_.offsets_topic);
  std::erase_if(missing, [&](const TopicPlan* topic) {
    return cluster_.metadata().find_topic(topic->name) != nullptr;
  });
  for (const TopicPlan* topic : missing) admin_.create_topic(*topic);
  return missing.empty() && cluster_.metadata().find_topic(offsets_topic) != nullptr;
}

void TransactionWorkload::start_reader(const TopicPlan& topic) {
  readers_.erase(topic.name);
  readers_.try_emplace(topic.name, stage_, topic, history_, topic.readers.front(),
                       one_of(stage_.world.random(), {LogEdge::earliest, LogEdge::latest}));
}

void TransactionWorkload::advance() {
  if (is_healed_ || !is_ready()) return;
  Random& random = stage_.world.random();
  for (Seat& seat : seats_) {
    if (!seat.writer || seat.writer->has_ended() || random.one_in(40)) {
      seat.zombie = random.one_in(2) ? std::move(seat.writer) : nullptr;
      seat.writer.reset();
    }
    // Now and then it stays away, so that its transaction times out and its id expires.
    if (!seat.writer && random.one_in(6))
      seat.writer = std::make_unique<TransactionalWriter>(stage_, history_, seat.id,
                                                          TransactionalWriter::Role::ordinary);
    if (random.one_in(5)) fetch_offset(seat, false);
  }
  for (const TopicPlan* topic : plan_.data_topics()) {
    if (!readers_.contains(topic->name) || random.one_in(100)) start_reader(*topic);
  }
}

void TransactionWorkload::fetch_offset(Seat& seat, bool is_final) {
  if (std::exchange(seat.is_fetching, true)) return;
  OffsetFetchRequest request = make_offset_fetch(seat.id, NamedPartitions{{plan_.ledger.name, 0}});
  request.require_stable = is_final;
  seat.group.send(std::move(request), 2s,
                  [this, &seat, is_final](const Answered<OffsetFetchResponse>& response) {
                    seat.is_fetching = false;
                    if (!response || first_error_in(*response) != ErrorCode::none)
                      return seat.group.forget();
                    const Offset offset =
                        response->groups.at(0).topics.at(0).partitions.at(0).offset;
                    if (!excuses_losses(stage_.plan.hazard))
                      stage_.timeline.require(history_.on_offset_fetched(seat.id, offset));
                    if (is_final) seat.final_offset = offset;
                  });
}

Result<> TransactionWorkload::settle() {
  if (is_audited_) return {};
  is_healed_ = true;
  if (!is_ready()) return failure("the topics for transactions are not ready");
  for (Seat& seat : seats_) {
    seat.writer.reset();
    seat.zombie.reset();
  }
  TRY(await_closing_transaction());
  TRY(await_no_open_transaction());
  if (final_readers_.empty()) {
    for (const TopicPlan* topic : plan_.data_topics())
      final_readers_.emplace_back(stage_, *topic, history_,
                                  ReaderPlan{stage_.plan.client_hosts.front(), final_read_options},
                                  LogEdge::earliest);
  }
  for (const auto& [partition, offset] : closer_->closing_offsets()) {
    const auto is_behind = [&](const CommittedReader& reader) {
      return reader.topic().name == partition.topic && !reader.has_read(partition.index, offset);
    };
    const CommittedReader* veteran = find_in(readers_, partition.topic);
    if (std::ranges::any_of(final_readers_, is_behind) ||
        (veteran != nullptr && is_behind(*veteran)))
      return failure("a read_committed consumer of {}-{} does not get to offset {}",
                     partition.topic, partition.index, offset);
  }
  for (Seat& seat : seats_) {
    if (seat.final_offset) continue;
    fetch_offset(seat, true);
    return failure("group {} has no stable offset", seat.id);
  }
  if (!excuses_losses(stage_.plan.hazard)) stage_.timeline.require(audit());
  is_audited_ = true;
  return {};
}

// It comes after every other that can still commit, since those are waited for first.
Result<> TransactionWorkload::await_closing_transaction() {
  if (closer_ && !closer_->closing_offsets().empty()) return {};
  if (!closer_ || closer_->has_ended()) {
    closer_.reset();
    TRY(await_no_open_transaction());
    inspections_.clear();
    closer_.emplace(stage_, history_, fmt::format("closer-{}", closers_++),
                    TransactionalWriter::Role::closing);
  }
  return failure("no transaction commits");
}

Result<> TransactionWorkload::await_no_open_transaction() {
  Result<> all;
  for (const SimNode& node : cluster_.nodes()) {
    const NodeId broker = node.plan().id;
    if (!node.plan().is_broker) continue;
    const auto [last, is_new] = inspections_.try_emplace(
        broker, failure("broker {} does not report its transactions", broker));
    if (last->second) continue;
    if (all || !is_new) all = last->second;
    if (!being_inspected_.insert(broker).second) continue;
    auditor_.cluster.connection_to({host_of(broker), broker_port})
        .send(InspectBrokerRequest{.all_replicas = true, .transactions = true}, 2s,
              [this, broker](const Answered<InspectBrokerResponse>& response) {
                being_inspected_.erase(broker);
                if (response) on_inspected(broker, *response);
              });
  }
  return all;
}

void TransactionWorkload::on_inspected(NodeId broker, const InspectBrokerResponse& response) {
  const Image& metadata = cluster_.metadata();
  Result<>& verdict = inspections_[broker] = {};
  if (response.is_loading_transactions)
    verdict = failure("broker {} is still loading transactions", broker);
  for (const TransactionStatus& open : response.transactions)
    verdict = failure("the transaction of {} is {}", open.id, open.state);
  for (const ReplicaStatus& replica : response.replicas) {
    const Topic* topic = metadata.find_topic(replica.partition.topic);
    if (topic == nullptr || (replica.open_transaction_count == 0 && !replica.stable_end)) continue;
    verdict =
        failure("the stable offset of {} on broker {} is stuck at {}, with {} open transactions",
                metadata.name_of(replica.partition), broker, stable_end_of(replica),
                replica.open_transaction_count);
    // Only lost data can make a transaction hang, and then an operator has to end it.
    if (!excuses_losses(stage_.plan.hazard)) continue;
    // Only its leader lists it, and that may be a broker which had none when it was asked.
    std::erase_if(inspections_, [](const auto& entry) { return entry.second.has_value(); });
    for (const OpenTransaction& hung : replica.oldest_transactions) {
      auditor_.cluster.connection_to({host_of(broker), broker_port})
          .send(
              WriteTxnMarkersRequest{
                  {{hung.producer, hung.epoch, false, {{topic->name, {replica.partition.index}}}}}},
              2s, [](const auto& /*response*/) {});
    }
  }
}

Result<> TransactionWorkload::audit() {
  for (CommittedReader& reader : final_readers_) TRY(reader.audit());
  for (auto& [name, reader] : readers_) TRY(reader.audit());
  for (const Seat& seat : seats_)
    TRY(history_.check_last_offset(seat.id, seat.final_offset.value()));
  return {};
}

}  // namespace paceline::sim
