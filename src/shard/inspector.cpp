#include "shard/inspector.h"

#include <ranges>
#include <set>

#include "base/crc32c.h"
#include "shard/leadership.h"

namespace paceline {
namespace {

constexpr std::size_t bytes_per_digest = 4 * mib;

// What this turn has staged is in no file yet, and no follower has heard of it.
Offset written_end_of(const Log& log) { return log.end() - log.staged_records(); }

Result<DigestLogResponse> read_digest(Disk& disk, const SegmentFiles& segment,
                                      const DigestLogRequest& request) {
  const LogSlice slice =
      TRY(read_cold(disk, segment, {request.from, request.limit, bytes_per_digest}));
  DigestLogResponse response{.end = slice.end,
                             .bytes = static_cast<std::int64_t>(slice.records.size())};
  Bytes rest = slice.records.flatten();
  while (const auto batch = Batch::first_in(rest)) {
    // The header holds the offset, the epoch, and a checksum of all the rest that has just been
    // checked.
    response.digest += crc32c(batch->bytes.view().first(BatchHeader::encoded_size));
    rest = rest.from(batch->header.size);
  }
  return response;
}

}  // namespace

ReplicaStatus Inspector::status_of(const Replica& replica, bool with_epochs) const {
  const Log& log = replica.log();
  ReplicaStatus status{.partition = replica.id(),
                       .leads = replica.leadership() != nullptr,
                       .leader_epoch = replica.leader_epoch(),
                       .start = log.visible_start(),
                       .end = written_end_of(log),
                       .high_watermark = replica.high_watermark(),
                       .rewritten_end = log.compaction().rewritten_end,
                       .bytes = static_cast<std::int64_t>(log.size())};
  if (with_epochs) status.epochs = log.epochs().entries();
  if (log.stable_end() < status.high_watermark) status.stable_end = log.stable_end();
  status.open_transaction_count = static_cast<std::int32_t>(log.transactions().open().size());
  if (!status.leads) return status;
  constexpr std::int32_t most_transactions_listed = 10;
  status.oldest_transactions.resize(
      static_cast<std::size_t>(std::min(status.open_transaction_count, most_transactions_listed)));
  std::ranges::partial_sort_copy(log.transactions().open() | std::views::values,
                                 status.oldest_transactions, {}, &OpenTransaction::first,
                                 &OpenTransaction::first);
  const PartitionLeader& leader = replica.leadership()->state();
  for (const NodeId id : without(leader.record().replicas, {context_.self})) {
    const Evidence lag = leader.lag_of(id, context_.attentive.now());
    auto& follower =
        status.followers.emplace_back(ReplicaStatus::Follower{.id = id, .lag_ms = lag.behind_ms});
    if (lag.records_behind < 0) continue;
    follower.end = status.end - lag.records_behind;
    follower.lag_bytes = static_cast<std::int64_t>(log.approximate_size_from(*follower.end));
  }
  return status;
}

InspectBrokerResponse Inspector::inspect(const InspectBrokerRequest& request) const {
  InspectBrokerResponse part{.lag_limit_ms = to_millis(context_.lag_limit),
                             .totals = context_.totals};
  for (const LogDirectory& directory : context_.directories)
    part.directories.push_back({directory.path(), directory.has_failed});
  if (request.all_replicas) {
    for (const auto& [id, replica] : replicas_)
      part.replicas.push_back(status_of(*replica, request.epochs));
    return part;
  }
  for (const PartitionId id : std::set(request.partitions.begin(), request.partitions.end())) {
    if (const Replica* replica = find_replica(replicas_, id))
      part.replicas.push_back(status_of(*replica, request.epochs));
  }
  return part;
}

void Inspector::digest(const DigestLogRequest& request, Callback<DigestLogResponse> done) const {
  Replica* replica = find_replica(replicas_, request.partition);
  if (replica == nullptr)
    return done({ErrorCode::not_leader_or_follower, "It has no open replica of the partition."});
  const Log& log = replica->log();
  if (request.from < log.start() || request.from >= written_end_of(log))
    return done({ErrorCode::offset_out_of_range,
                 fmt::format("Its log does not hold offset {}.", request.from)});
  context_.loop.compute(
      [&disk = context_.disk, segment = log.files_at(request.from), request] {
        return read_digest(disk, segment, request);
      },
      [replica, from = request.from, uncut = log.watch(),
       done = std::move(done)](Result<DigestLogResponse> read) mutable {
        if (uncut.expired() || from < replica->log().start())
          return done({ErrorCode::offset_out_of_range, "Its log changed while it was read."});
        if (read) return done(std::move(*read));
        replica->on_read_error(from, read.error());
        done({ErrorCode::kafka_storage_error, read.error().message});
      });
}

}  // namespace paceline
