#include "shard/coordinator.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "coordinator/group_table.h"
#include "coordinator/transaction_table.h"
#include "protocol/records.h"
#include "shard/leadership.h"

namespace paceline {
namespace {

// A client that is told of the loading backs off for longer than most loading takes.
constexpr Duration longest_wait_for_loading = 1s;
constexpr std::size_t most_calls_waiting = 1024;

constexpr std::size_t bytes_loaded_per_turn = 512 * kib;
constexpr Duration rest_after_failure = 250ms;
constexpr Duration longest_wait_for_sound_peer = 15s;

// A batch ends after the change that fills it, and inside a change only at the second size.
constexpr std::size_t full_batch_size = 512 * kib;
constexpr std::size_t overfull_batch_size = 32 * mib;

BatchHeader header_for(std::optional<ProducerIdentity> transaction) {
  if (!transaction) return {};
  return {.attributes = BatchHeader::transactional_bit,
          .producer = transaction->id,
          .producer_epoch = transaction->epoch};
}

}  // namespace

template <typename Table>
Coordinator<Table>::Coordinator(ShardContext& context, typename Table::World& world,
                                Replica& replica, Handlers handlers)
    : context_(context),
      world_(world),
      replica_(replica),
      role_(replica.role()),
      handlers_(std::move(handlers)),
      advance_soon_(context.loop, [this] { advance(); }),
      wake_(context.loop,
            [this] {
              set_time();
              table_->on_time();
              advance();
            }),
      read_again_(context.loop, [this] { read_on(); }),
      stop_waiting_(context.loop,
                    [this] { refuse_waiters(ErrorCode::coordinator_load_in_progress); }) {
  replica.add_observer(*this);
  begin_loading();
  read_on();
}

template <typename Table>
Coordinator<Table>::~Coordinator() {
  if (!role_.expired()) replica_.remove_observer(*this);
}

template <typename Table>
void Coordinator<Table>::on_replica_event(ReplicaEvent event) {
  if (event == ReplicaEvent::committed) advance_soon_.request();
  if (event != ReplicaEvent::role_ended) return;
  table_->abandon(ErrorCode::not_coordinator);
  refuse_waiters(ErrorCode::not_coordinator);
  std::exchange(handlers_.on_end, nullptr)();
}

template <typename Table>
void Coordinator<Table>::begin_loading() {
  wake_.cancel();
  table_.emplace(world_);
  loading_at_ = replica_.log().start();
  // So that all of it is read in the pool, and checked.
  replica_.log().cool_all();
}

template <typename Table>
void Coordinator<Table>::read_on() {
  const Log& log = replica_.log();
  loading_at_ = std::max(*loading_at_, log.start());
  skip_hopeless_damage();
  if (loading_at_ < log.end()) {
    return replica_.read({*loading_at_, log.end(), bytes_loaded_per_turn},
                         lifetime_.guard([this](const Result<LogSlice>& slice) {
                           if (!slice || slice->records.empty())
                             return read_again_.arm(rest_after_failure);
                           replay(slice->records.flatten());
                           loading_at_ = slice->end;
                           read_on();
                         }));
  }
  loading_at_.reset();
  stop_waiting_.cancel();
  set_time();
  table_->resume(log.end());
  for (Call& waiter : std::exchange(waiting_, {})) call(std::move(waiter));
  advance_soon_.request();
}

// Nothing else ever removes a hole from this topic, so its clients would be out of service for
// good. While a replica that may be sound is merely away, they are.
template <typename Table>
void Coordinator<Table>::skip_hopeless_damage() {
  const PartitionRecord& record = replica_.leadership()->state().record();
  const std::vector<NodeId> peers = without(record.replicas, {context_.self});
  const Hole* hole = replica_.log().hole_from(*loading_at_);
  if (hole == nullptr || hole->from.offset != loading_at_ ||
      !without(peers, record.damaged).empty()) {
    return blocked_since_.reset();
  }
  if (!blocked_since_) blocked_since_ = context_.loop.now();
  if (!peers.empty() && context_.loop.now() < *blocked_since_ + longest_wait_for_sound_peer) return;
  context_.logger.error("{}: no replica can supply the damaged offsets {} to {}, so {}",
                        replica_.name(), hole->from.offset, hole->to.offset - 1,
                        Table::cost_of_lost_entries);
  loading_at_ = hole->to.offset;
}

template <typename Table>
void Coordinator<Table>::replay(Bytes records) {
  const auto complain = [&](Offset offset, std::string_view why) {
    context_.complain(replica_.name(),
                      {fmt::format("the record at offset {} is ignored: {}", offset, why)});
  };
  while (const auto batch = Batch::first_in(records)) {
    records = records.from(batch->header.size);
    const BatchHeader& header = batch->header;
    auto reader = RecordReader::open(*batch);
    if (!reader) complain(batch->header.base_offset, reader.error().message);
    while (const auto record = reader ? reader->next() : std::nullopt) {
      StateEntry entry{Bytes::copy_of(record->key.value_or(ByteView{}))};
      if (record->value) entry.value = Bytes::copy_of(*record->value);
      if (header.is_transactional()) entry.transaction = {header.producer, header.producer_epoch};
      entry.marker = marker_in(*batch);
      if (const Result<> replayed = table_->replay(entry); !replayed)
        complain(batch->header.base_offset + record->offset_delta, replayed.error().message);
    }
  }
}

template <typename Table>
void Coordinator<Table>::call(Call call) {
  if (loading_at_) {
    if (waiting_.size() >= most_calls_waiting)
      return call(refusal(ErrorCode::coordinator_load_in_progress));
    waiting_.push_back(std::move(call));
    return stop_waiting_.arm_within(longest_wait_for_loading);
  }
  set_time();
  call(&*table_);
  advance_soon_.request();
}

template <typename Table>
void Coordinator<Table>::refuse_waiters(ErrorCode reason) {
  for (Call& waiter : std::exchange(waiting_, {})) waiter(refusal(reason));
}

template <typename Table>
void Coordinator<Table>::set_time() {
  world_.now = context_.loop.now();
  world_.wall_time = context_.loop.wall_time();
  table_->set_can_commit(replica_.leadership()->can_commit());
}

template <typename Table>
void Coordinator<Table>::advance() {
  if (loading_at_) return;
  if (!append_changes()) {
    // The table holds changes that the log does not.
    reached(Mark::groups_reloaded_after_failed_write);
    table_->abandon(ErrorCode::coordinator_not_available);
    if (handlers_.on_advance) handlers_.on_advance(nullptr);
    begin_loading();
    return read_again_.arm(rest_after_failure);
  }
  table_->on_committed(replica_.high_watermark());
  if (handlers_.on_advance) handlers_.on_advance(&*table_);
  if (const auto deadline = table_->next_deadline()) wake_.arm_by(*deadline);
}

template <typename Table>
Result<> Coordinator<Table>::append_changes() {
  const Timestamp now = context_.loop.wall_time();
  std::optional<BatchBuilder> batch;
  std::optional<ProducerIdentity> transaction;  // Of that batch.
  const auto append_if_over = [&](std::size_t size) -> Result<> {
    if (!batch || batch->uncompressed_size() < size) return {};
    return replica_.leadership()->append_own((*std::exchange(batch, std::nullopt)).finish());
  };
  for (const std::vector<StateEntry>& change : table_->take_changes()) {
    for (const StateEntry& entry : change) {
      if (std::exchange(transaction, entry.transaction) != entry.transaction || entry.marker)
        TRY(append_if_over(0));
      if (entry.marker) {
        TRY(replica_.leadership()->append_own(marker_batch(*entry.marker, now)));
        continue;
      }
      if (!batch) batch.emplace(header_for(transaction));
      batch->add({.timestamp = now,
                  .key = entry.key.view(),
                  .value = entry.value ? std::optional{entry.value->view()} : std::nullopt});
      TRY(append_if_over(overfull_batch_size));
    }
    TRY(append_if_over(full_batch_size));
  }
  return append_if_over(0);
}

template class Coordinator<GroupTable>;
template class Coordinator<TransactionTable>;

}  // namespace paceline
