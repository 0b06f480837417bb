#include "cli/replica_comparison.h"

#include "inspection/digest_log.h"

namespace paceline {
namespace {

class Comparer {
 public:
  Comparer(BlockingClient& client, const ClusterStatus& status, PartitionId partition)
      : client_(client), status_(status), partition_(partition) {}

  // As far towards `limit` as the broker reads in one go.
  Refusable<DigestLogResponse> digest_some(NodeId broker, Offset from, Offset limit) {
    const auto answer = client_.wait_for<Answered<DigestLogResponse>>([&](auto done) {
      client_.cluster()
          .connection_to(*status_.address_of(broker))
          .send(DigestLogRequest{partition_, from, limit}, 30s, done);
    });
    if (!answer)
      return refuse(ErrorCode::request_timed_out, "broker {}: {}", broker,
                    answer.error().error.message);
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
  Refusable<> compare(const std::vector<NodeId>& brokers, Comparison& result,
                      const std::function<void(std::int64_t)>& on_progress) {
    const NodeId reference = brokers.front();
    for (Offset from = result.from;
         from < result.to && result.outcome != Comparison::Outcome::different;) {
      const DigestLogResponse expected = TRY(digest_some(reference, from, result.to));
      if (expected.bytes == 0 || expected.end <= from) break;
      for (const NodeId other : std::span{brokers}.subspan(1)) {
        if (TRY(digest(other, from, expected.end)) == expected) continue;
        const Offset offset = TRY(first_difference(reference, other, from, expected.end));
        result.outcome = Comparison::Outcome::different;
        result.remarks.push_back(
            fmt::format("broker {} differs from broker {} in the batch at offset {}", other,
                        reference, offset));
      }
      from = expected.end;
      result.bytes += expected.bytes;
      on_progress(expected.bytes);
    }
    return {};
  }

 private:
  BlockingClient& client_;
  const ClusterStatus& status_;
  PartitionId partition_;
};

}  // namespace

Comparison compare_replicas(BlockingClient& client, const ClusterStatus& status,
                            const PartitionRecord& record,
                            const std::function<void(std::int64_t)>& on_progress) {
  Comparison result;
  std::vector<NodeId> brokers;
  for (const NodeId id : record.replicas) {
    const ReplicaStatus* log = status.replica(record.id, id);
    if (log == nullptr || !contains(record.isr, id)) {
      result.outcome = Comparison::Outcome::incomplete;
      result.remarks.push_back(fmt::format(
          "broker {} {}", id, contains(record.isr, id) ? "does not answer" : "is not in sync"));
      continue;
    }
    // A follower's own watermark trails, but all below the leader's is on every replica in sync.
    const Offset end = id == record.leader ? log->high_watermark : log->end;
    result.from = std::max({result.from, log->start, log->rewritten_end});
    result.to = brokers.empty() ? end : std::min(result.to, end);
    brokers.insert(id == record.leader ? brokers.begin() : brokers.end(), id);
  }
  if (status.leader(record.id) == nullptr || result.to < result.from) result.to = result.from;
  if (result.from == result.to) return result;

  if (const Refusable<> read =
          Comparer(client, status, record.id).compare(brokers, result, on_progress);
      !read) {
    const bool is_damaged = read.error().code == ErrorCode::kafka_storage_error;
    result.outcome = std::max(result.outcome, is_damaged ? Comparison::Outcome::different
                                                         : Comparison::Outcome::incomplete);
    result.remarks.push_back(read.error().message);
  }
  return result;
}

}  // namespace paceline
