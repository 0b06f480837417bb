#include "shard/queries.h"

#include <set>
#include "base/ranges.h"
#include "shard/leadership.h"

namespace paceline {
namespace {

// Flushes share the pool. The other partitions get their turn in the client's next fetch.
constexpr std::size_t most_cold_reads_per_fetch = 64;

// Both are retriable, and on every client's list for Fetch and ListOffsets.
ErrorCode code_for(const Error& error) {
  return error.code == std::errc::operation_canceled ? ErrorCode::not_leader_or_follower
                                                     : ErrorCode::kafka_storage_error;
}

Offset visible_end_of(const Replica& replica, bool only_stable) {
  return only_stable ? replica.log().stable_end() : replica.high_watermark();
}

// A previous leader may have shown more.
bool knows_visible_end(const Replica& leader, bool only_stable) {
  const Log& log = leader.log();
  return leader.leadership()->state().knows_all_that_is_committed() &&
         !(only_stable && log.transactions().unread_from() &&
           log.stable_end() < leader.high_watermark());
}

bool holds_only_empty_batches(const Payload& records) {
  for (const Payload::Part& part : records.parts()) {
    if (!std::holds_alternative<Bytes>(part)) return false;
    Bytes rest = std::get<Bytes>(part);
    while (const auto batch = Batch::first_in(rest)) {
      if (batch->header.record_count > 0) return false;
      rest = rest.from(batch->header.size);
    }
  }
  return !records.empty();
}

// KafkaJS never moves on from a reply that has only what compaction left of removed batches.
void read_past_gaps(Replica& replica, ReadBounds bounds, Callback<Result<LogSlice>> done) {
  if (bounds.from >= replica.log().compaction().rewritten_end)
    return replica.read(bounds, std::move(done));
  replica.read(bounds, [&replica, bounds, done = std::move(done)](Result<LogSlice> slice) mutable {
    if (!slice || slice->end >= bounds.limit || slice->end < replica.log().start() ||
        !holds_only_empty_batches(slice->records))
      return done(std::move(slice));
    bounds.from = slice->end;
    read_past_gaps(replica, bounds, std::move(done));
  });
}

}  // namespace

std::expected<Replica*, ErrorCode> Queries::find_leader(const Addressee& to) const {
  Replica* replica = find_replica(replicas_, to.partition);
  if (replica == nullptr) {
    // If we should lead it, its log is closed.
    const PartitionRecord* record = context_.image.find_partition(to.partition);
    const bool is_ours = record != nullptr && record->leader == context_.self;
    return std::unexpected(is_ours ? ErrorCode::kafka_storage_error
                                   : ErrorCode::not_leader_or_follower);
  }
  if (to.leader_epoch && to.leader_epoch != replica->leader_epoch()) {
    return std::unexpected(to.leader_epoch < replica->leader_epoch()
                               ? ErrorCode::fenced_leader_epoch
                               : ErrorCode::unknown_leader_epoch);
  }
  if (replica->leadership() == nullptr) return std::unexpected(ErrorCode::not_leader_or_follower);
  return replica;
}

std::expected<Replica*, ErrorCode> Queries::find_source(const ReadQuery& query) const {
  const auto leader = find_leader(query.to);
  Replica* replica = find_replica(replicas_, query.to.partition);
  if (replica == nullptr) return leader;
  const bool is_in_range =
      query.offset >= replica->log().visible_start() && query.offset <= replica->log().end();
  if (leader) return is_in_range ? leader : std::unexpected(ErrorCode::offset_out_of_range);
  // Only the leader may call an offset out of range, since that makes a consumer reset its
  // position.
  const PartitionRecord* record = context_.image.find_partition(query.to.partition);
  if (query.follower_may_serve && leader.error() == ErrorCode::not_leader_or_follower &&
      is_in_range && record != nullptr && replica->leader_epoch() == record->leader_epoch &&
      contains(record->isr, context_.self) && !replica->log().is_damaged())
    return replica;
  return leader;
}

void Queries::read(const std::vector<ReadQuery>& queries, std::size_t max_bytes,
                   Callback<std::vector<ReadAnswer>> done) const {
  const auto answers = std::make_shared<std::vector<ReadAnswer>>(queries.size());
  const Join all([answers, done = std::move(done)]() mutable { done(std::move(*answers)); });
  bool is_first = true;
  std::size_t cold_reads = 0;
  std::set<PartitionId> with_aborts;
  for (std::size_t i = 0; i < queries.size(); ++i) {
    const ReadQuery& query = queries[i];
    ReadAnswer& answer = (*answers)[i];
    const auto source = find_source(query);
    if (!source) {
      answer.error = source.error();
      continue;
    }
    Replica& replica = **source;
    const Log& log = replica.log();
    answer = {.high_watermark = replica.high_watermark(),
              .stable_end = log.stable_end(),
              .log_start = log.visible_start(),
              .leader_epoch = replica.leader_epoch()};
    if (query.nearer_replica && replica.leadership() != nullptr) {
      const auto theirs = replica.leadership()->state().log_of(*query.nearer_replica);
      if (theirs && theirs->start <= query.offset && query.offset <= theirs->end) {
        answer.nearer_replica = query.nearer_replica;
        continue;
      }
    }
    const std::size_t allowance = std::min(query.max_bytes, max_bytes);
    const Offset limit = visible_end_of(replica, query.only_stable);
    if (query.offset >= limit || (allowance < BatchHeader::encoded_size && !is_first)) continue;

    // Each partition once, or a small request could ask for its aborts over and over.
    if (query.only_stable && log.transactions().aborted_count() > 0 &&
        !with_aborts.insert(replica.id()).second)
      continue;

    const bool is_hot = log.is_hot(query.offset);
    if (!is_hot && ++cold_reads > most_cold_reads_per_fetch) continue;

    read_past_gaps(
        replica, {query.offset, limit, allowance, std::exchange(is_first, false)},
        [&answer, &log, &totals = context_.totals, from = query.offset, limit,
         only_stable = query.only_stable, finished = all.branch()](Result<LogSlice> slice) mutable {
          if (!slice) {
            answer = {.error = code_for(slice.error())};
          } else if (only_stable && from < log.start()) {
            // Retention has overtaken the read, and what was aborted there is forgotten.
            answer.stopped_early = true;
          } else {
            totals.bytes_out += static_cast<std::int64_t>(slice->records.size());
            answer.records = std::move(slice->records);
            answer.stopped_early = slice->end < limit;
            if (only_stable && !answer.records.empty())
              answer.aborted = log.transactions().aborted_between(from, slice->end);
          }
          finished();
        });
    // A cold read has not answered yet, so it is charged the most that it could return.
    const std::size_t used =
        is_hot ? answer.records.size()
               : std::min<std::size_t>(allowance, log.segment_size_at(query.offset));
    max_bytes -= std::min(used, max_bytes);
  }
  all.seal();
}

void Queries::find_offset(const OffsetQuery& query, Callback<OffsetAnswer> done) const {
  const auto leader = find_leader(query.to);
  if (!leader) return done({leader.error()});
  Replica& replica = **leader;
  const Log& log = replica.log();
  switch (query.kind) {
    case OffsetQuery::Kind::earliest:
      return done(
          {.offset = log.visible_start(),
           .leader_epoch =
               log.epochs().epoch_at(log.visible_start()).value_or(replica.leader_epoch())});
    case OffsetQuery::Kind::latest:
      // The previous leader may have given a later offset, and "latest" must never go backwards.
      if (!knows_visible_end(replica, query.only_stable))
        return done({ErrorCode::offset_not_available});
      return done({.offset = visible_end_of(replica, query.only_stable),
                   .leader_epoch = replica.leader_epoch()});
    case OffsetQuery::Kind::at_time:
      return search_by_time(replica, query, std::move(done), log.visible_start());
    case OffsetQuery::Kind::max_timestamp:
      return search_by_time(
          replica,
          {query.to, query.kind, std::max(log.max_timestamp(), Timestamp{0}), query.only_stable},
          std::move(done));
    case OffsetQuery::Kind::none_tiered:
      return done({});
  }
}

void Queries::search_by_time(Replica& replica, const OffsetQuery& query,
                             Callback<OffsetAnswer> done, Offset from) const {
  const Timestamp time = query.time;
  const bool is_settled = knows_visible_end(replica, query.only_stable);
  const OffsetAnswer nothing{is_settled ? ErrorCode::none : ErrorCode::offset_not_available};
  auto segment = replica.log().files_at(time, from);
  if (!segment) return done(nothing);
  const Offset base = segment->summary.base;
  const Offset end = segment->summary.end;
  context_.loop.compute(
      [&disk = context_.disk, files = std::move(*segment), time, from] {
        return find_by_time(disk, files, time, from);
      },
      [this, &replica, query, from, base, end, role = replica.role(), log = replica.log().watch(),
       visible_end = visible_end_of(replica, query.only_stable), nothing,
       done = std::move(done)](const Result<std::optional<TimedOffset>>& found) mutable {
        if (role.expired()) return done({ErrorCode::not_leader_or_follower});
        if (log.expired()) return search_by_time(replica, query, std::move(done), from);
        if (!found) {
          replica.on_read_error(base, found.error());
          return done({code_for(found.error())});
        }
        const auto& record = *found;
        if (!record) return search_by_time(replica, query, std::move(done), end);
        if (record->offset >= visible_end) return done(nothing);
        done({ErrorCode::none, record->offset, record->timestamp, record->epoch});
      });
}

OffsetAnswer Queries::find_epoch_end(const EpochQuery& query) const {
  const auto leader = find_leader(query.to);
  if (!leader) return {leader.error()};
  const Log& log = (*leader)->log();
  const LeaderEpoch current = (*leader)->leader_epoch();
  if (!query.epoch || query.epoch > current) return {};
  if (query.epoch == current) return {.offset = log.end(), .leader_epoch = current};
  const auto found = log.epochs().end_of(*query.epoch, log.end());
  if (!found) return {.offset = log.start(), .leader_epoch = query.epoch};
  return {.offset = found->end, .leader_epoch = found->epoch};
}

OffsetAnswer Queries::check_new_start(PartitionId partition, Offset wanted) const {
  const auto leader = find_leader({partition});
  if (!leader) return {leader.error()};
  const Replica& replica = **leader;
  const Offset committed = replica.high_watermark();
  if ((wanted == Offset{-1} || wanted > committed) &&
      !replica.leadership()->state().knows_all_that_is_committed())
    return {ErrorCode::leader_not_available};
  if (wanted < Offset{-1} || wanted > committed) return {ErrorCode::offset_out_of_range};
  return {
      .offset = std::max(wanted == Offset{-1} ? committed : wanted, replica.log().visible_start()),
      .leader_epoch = replica.leader_epoch()};
}

std::expected<PartitionProducers, ErrorCode> Queries::list_producers(PartitionId partition) const {
  const Replica* replica = find_replica(replicas_, partition);
  if (replica == nullptr) return std::unexpected(ErrorCode::not_leader_or_follower);
  return PartitionProducers{replica->log().producers().entries(),
                            replica->log().transactions().open()};
}

DiskUse Queries::measure_disk_use() const {
  DiskUse use;
  for (const auto& [id, replica] : replicas_)
    use.replicas.push_back({id, replica->directory().path(), replica->log().size()});
  for (const LogDirectory& directory : context_.directories) {
    if (directory.has_failed) use.failed_directories.push_back(directory.path());
  }
  return use;
}

}  // namespace paceline
