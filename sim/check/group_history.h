#pragma once

#include <map>
#include <optional>
#include <vector>

#include "base/result.h"
#include "base/time.h"
#include "base/types.h"

namespace paceline::sim {

// What the members of one group were granted, and what they committed. Each call that returns an
// error has found a broken promise.
class GroupHistory {
 public:
  // A seat stands for one consumer, through all its restarts. An epoch is also a classic
  // generation.
  struct Holder {
    std::size_t seat = 0;
    std::int32_t epoch = 0;
  };

  Result<> on_granted(std::int32_t partition, Holder holder);

  // Returns the offset to commit, which names the attempt.
  Offset on_commit_sent(std::int32_t partition, Holder holder, Instant now);
  Result<> on_commit_acknowledged(Offset offset, Instant now);

  // From a coordinator that led from before `asked_at` until it answered.
  Result<> on_fetched(std::int32_t partition, std::optional<Offset> offset, Instant asked_at) const;

  bool has_commit_sent_since(std::int32_t partition, Instant since) const;

 private:
  struct Commit {
    std::int32_t partition = 0;
    Holder holder;
    std::optional<Holder> successor;  // Who had been granted the partition by then.
    Instant sent_at;
    std::optional<Instant> acknowledged_at;
  };

  std::map<std::int32_t, std::map<std::int32_t, std::size_t>> seats_;  // By partition and epoch.
  std::vector<Commit> commits_;
};

}  // namespace paceline::sim
