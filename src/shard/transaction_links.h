#pragma once

#include <map>
#include <variant>

#include "io/dialer.h"
#include "replication/transaction_calls.h"
#include "shard/shard_context.h"

namespace paceline {

// Carries a shard's enlistments and markers to whichever shard leads the partition that they are
// for, on this broker or another. A connection lasts only while it is in use.
class TransactionLinks {
 public:
  using Request = std::variant<EnlistRequest, MarkerRequest>;

  explicit TransactionLinks(ShardContext& context);
  ~TransactionLinks();

  // The partition must exist. `done` runs exactly once, in a later turn. After any error but the
  // other shard's own, the request may yet arrive.
  void call(PartitionId partition, Request request, Callback<ErrorCode> done);
  void on_brokers_changed() { review(); }

 private:
  struct Target {
    NodeId broker;
    BrokerEpoch process;
    std::size_t shard;
    friend auto operator<=>(const Target&, const Target&) = default;
  };
  struct OpenCall {
    Target target;
    Instant deadline;
    Callback<ErrorCode> done;
  };
  class Link;

  void call_own_shard(std::size_t shard, std::int64_t number, Request request);
  void finish(std::int64_t number, ErrorCode error);
  void review();

  ShardContext& context_;
  std::map<Target, std::unique_ptr<Link>> links_;
  std::map<std::int64_t, OpenCall> calls_;
  std::int64_t next_number_ = 0;
  Timer review_;
  Lifetime lifetime_;
};

}  // namespace paceline
