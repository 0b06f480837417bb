#include "admin/replica_comparison.h"

#include "base/ranges.h"

namespace paceline {
namespace {

class Comparer {
 public:
  Comparer(const ReplicaAccess& access, const ClusterStatus& status, PartitionId partition)
      : access_(access), status_(status), partition_(partition) {}

  // As far towards `limit` as the broker reads in one go.
  Refusable<DigestLogResponse> digest_some(NodeId broker, Offset from, Offset limit) {
    const auto answer = access_.digest(*status_.address_of(broker), {partition_, from, limit});
    if (!answer)
      return refuse(ErrorCode::request_timed_out, "broker {}: {}", broker, answer.error().message);
    if (answer->error != ErrorCode::none)
      return refuse(answer->error, "broker {}, reading from offset {}: {}", broker, from,
                    answer->message.value_or(name_of(answer->error)));
    return *answer;
  }

  // Of all whole batches up to `limit`, wherever the broker's segments end.
  Refusable<DigestLogResponse> digest(NodeId broker, Offset from, Offset limit) {
    DigestLogResponse sum{.end = from};
    while (sum.end < limit) {
      const DigestLogResponse part = TRY(digest_some(broker, sum.end, limit));
      if (part.bytes == 0 || part.end <= sum.end) break;
      sum.end = part.end;
      sum.bytes += part.bytes;
      sum.digest += part.digest;
    }
    return sum;
  }

  // The two are known to differ between these offsets.
  Refusable<Offset> first_difference(NodeId one, NodeId other, Offset from, Offset limit) {
    Offset same_below = from;
    for (Offset low = from; limit - low > 1;) {
      const Offset middle = low + (limit - low) / 2;
      const DigestLogResponse ours = TRY(digest(one, same_below, middle));
      if (ours == TRY(digest(other, same_below, middle))) {
        low = middle;
        same_below = ours.end;
      } else {
        limit = middle;
      }
    }
    return same_below;
  }

  // It stops at the first difference, which it notes.
  Refusable<> compare(const std::vector<NodeId>& brokers, Comparison& result) {
    const NodeId reference = brokers.front();
    bool differs = false;
    for (Offset from = result.from; from < result.to && !differs;) {
      const DigestLogResponse expected = TRY(digest_some(reference, from, result.to));
      if (expected.bytes == 0 || expected.end <= from) {
        result.note(Comparison::Outcome::incomplete,
                    fmt::format("broker {} gave nothing from offset {} on, although its log is "
                                "committed up to {}",
                                reference, from, result.to));
        break;
      }
      for (const NodeId other : std::span{brokers}.subspan(1)) {
        if (TRY(digest(other, from, expected.end)) == expected) continue;
        const Offset offset = TRY(first_difference(reference, other, from, expected.end));
        differs = true;
        result.note(Comparison::Outcome::different,
                    fmt::format("broker {} differs from broker {} in the batch at offset {}", other,
                                reference, offset));
      }
      from = expected.end;
      result.bytes += expected.bytes;
      access_.on_progress(expected.bytes);
    }
    return {};
  }

 private:
  const ReplicaAccess& access_;
  const ClusterStatus& status_;
  PartitionId partition_;
};

// A follower may have answered before the leader did, so only a later answer shows that it is
// short.
Result<> drop_short_followers(const ReplicaAccess& access, const ClusterStatus& status,
                              const PartitionRecord& record, std::vector<NodeId>& brokers,
                              Comparison& result) {
  const auto is_short_in = [&](const ClusterStatus& survey, NodeId id) {
    const ReplicaStatus* log = survey.replica(record.id, id);
    return log == nullptr || log->end < result.to;
  };
  if (std::ranges::none_of(brokers, [&](NodeId id) { return is_short_in(status, id); })) return {};
  const ClusterStatus now = TRY(access.survey(record.id));
  const PartitionRecord* latest = now.image.find_partition(record.id);
  const bool has_same_isr = !now.is_outdated && latest != nullptr && latest->epoch == record.epoch;
  std::erase_if(brokers, [&](NodeId id) {
    if (id == record.leader || !is_short_in(status, id) || !is_short_in(now, id)) return false;
    const ReplicaStatus* log = now.replica(record.id, id);
    if (log != nullptr && has_same_isr) {
      result.note(Comparison::Outcome::different,
                  fmt::format("broker {} is in the ISR, but its log ends at offset {} and records "
                              "are committed up to {}",
                              id, log->end, result.to));
    } else {
      result.note(
          Comparison::Outcome::incomplete,
          fmt::format("broker {} {}", id, log == nullptr ? "does not answer" : "is behind"));
    }
    return true;
  });
  return {};
}

// Begins where every replica still has the records as they were written.
void choose_start(const ClusterStatus& status, PartitionId partition,
                  const std::vector<NodeId>& brokers, Comparison& result) {
  Offset start{};
  Offset rewritten_end{};
  for (const NodeId id : brokers) {
    const ReplicaStatus& log = *status.replica(partition, id);
    start = std::max(start, log.start);
    rewritten_end = std::max(rewritten_end, log.rewritten_end);
  }
  result.from = std::min(std::max(start, rewritten_end), result.to);
  if (result.from <= start) return;
  result.note(result.from == result.to ? Comparison::Outcome::skipped : Comparison::Outcome::same,
              fmt::format("offsets {} to {} are compacted, and were not compared", start,
                          raw(result.from) - 1));
}

}  // namespace

Result<Comparison> compare_replicas(const ReplicaAccess& access, const ClusterStatus& status,
                                    const PartitionRecord& record) {
  using enum Comparison::Outcome;
  Comparison result;
  if (!record.leader) result.note(incomplete, "it has no leader");
  std::vector<NodeId> brokers;
  for (const NodeId id : record.replicas) {
    if (!contains(record.isr, id)) {
      result.note(incomplete, fmt::format("broker {} is not in sync", id));
    } else if (status.replica(record.id, id) == nullptr) {
      result.note(incomplete, fmt::format("broker {} does not answer", id));
    } else {
      brokers.insert(id == record.leader ? brokers.begin() : brokers.end(), id);
    }
  }
  const ReplicaStatus* leader = status.leader(record.id);
  if (leader == nullptr) return result;

  // A follower's own watermark trails, but all below the leader's is on every replica in sync.
  result.to = leader->high_watermark;
  TRY(drop_short_followers(access, status, record, brokers, result));
  choose_start(status, record.id, brokers, result);
  if (result.from == result.to) return result;

  if (const Refusable<> read = Comparer(access, status, record.id).compare(brokers, result);
      !read) {
    const bool is_damaged = read.error().code == ErrorCode::kafka_storage_error;
    result.note(is_damaged ? different : incomplete, read.error().message);
  }
  return result;
}

}  // namespace paceline
