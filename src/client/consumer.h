#pragma once

#include <set>
#include <variant>

#include "client/topic_routes.h"
#include "protocol/fetch.h"
#include "protocol/list_offsets.h"
#include "protocol/records.h"

namespace paceline {

struct ConsumerOptions {
  Duration max_wait = 500ms;      // How long a broker holds a fetch that finds nothing.
  Duration request_timeout = 5s;  // On top of `max_wait`.
  std::int32_t partition_max_bytes = 1 * mib;
  std::int32_t max_bytes = 16 * mib;
  bool read_committed = false;  // Waits for transactions to end, and leaves out those that abort.
};

// The numbers are those of ListOffsets.
enum class LogEdge : std::int8_t { earliest = -2, latest = -1 };
using StartPosition = std::variant<LogEdge, Offset>;

// The views last only until the handler returns.
struct ConsumedRecord {
  std::int32_t partition = 0;
  Offset offset{};
  LeaderEpoch leader_epoch{};  // Of the leader that appended it.
  Timestamp timestamp = no_timestamp;
  bool log_append_time = false;
  std::optional<ByteView> key;
  std::optional<ByteView> value;
};

// Either call may assign and unassign partitions, or destroy the consumer.
class ConsumerHandler {
 public:
  virtual ~ConsumerHandler() = default;
  virtual void on_record(const ConsumedRecord& record) = 0;

  // For what a retry cannot mend, such as OFFSET_OUT_OF_RANGE, or CORRUPT_MESSAGE for a bad
  // checksum. The partition has been unassigned.
  virtual void on_partition_error(std::int32_t partition, const Refusal& error) = 0;
};

// Reads the assigned partitions of one topic from their leaders, in order, and follows the leaders
// as they move. It belongs to no group.
class Consumer {
 public:
  Consumer(ClusterClient& cluster, std::string topic, ConsumerHandler& handler,
           ConsumerOptions options = {});

  // Zero until the topic has been seen. Partitions may be assigned before then.
  std::int32_t partition_count() const { return routes_.partition_count(); }

  // Also moves a partition that is assigned already.
  void assign(std::int32_t partition, StartPosition start);
  void unassign(std::int32_t partition) { cursors_.erase(partition); }

  // The next offset to deliver, once it is known.
  std::optional<Offset> position(std::int32_t partition) const;

 private:
  struct Cursor {
    StartPosition position;
    std::uint64_t assignment = 0;  // Tells a response that the partition was moved meanwhile.
    bool busy = false;
    Instant retry_at = Instant::min();
  };
  // The assignment of each partition that a request names.
  using Manifest = std::map<std::int32_t, std::uint64_t>;
  struct Ready {
    std::int32_t partition;
    std::optional<LeaderEpoch> leader_epoch;
  };

  void advance();
  void list_offsets(const Endpoint& leader, const std::vector<Ready>& partitions);
  void fetch(const Endpoint& leader, std::vector<Ready> partitions);
  template <typename Request>
  void send(const Endpoint& leader, Request request, const std::vector<Ready>& partitions);
  template <typename Response>
  void on_response(const Manifest& manifest, const Answered<Response>& response);

  void accept(const ListOffsetsResponse::Topic::Partition& answer);
  void accept(const FetchResponse::Topic::Partition& answer);
  bool deliver(std::int32_t partition, const Batch& batch, bool is_aborted);
  void on_error(std::int32_t partition, ErrorCode code);
  void back_off(Cursor& cursor);
  void abandon(std::int32_t partition, const Refusal& error);
  Cursor* find_cursor(std::int32_t partition, std::uint64_t assignment);

  Loop& loop_;
  ConsumerHandler& handler_;
  ConsumerOptions options_;
  Duration retry_backoff_;
  TopicRoutes routes_;
  BrokerPool pool_;

  std::map<std::int32_t, Cursor> cursors_;
  std::uint64_t assignments_made_ = 0;
  std::set<Endpoint> busy_leaders_;
  std::map<Endpoint, std::size_t> fetches_sent_;

  EndOfTurn advance_soon_;
  Timer wake_up_;
  Lifetime lifetime_;
};

}  // namespace paceline
