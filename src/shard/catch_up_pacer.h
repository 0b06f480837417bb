#pragma once

#include "base/time.h"

namespace paceline {

// What a shard's leaders have been through, for the streams that must make way for them.
struct CommitTraffic {
  std::uint64_t bytes_appended = 0;
  Instant last_slow_commit;
};

// While commits are slow, it holds one stream's catching up to little more than the rate of new
// writes. That is always enough for the follower to arrive in the end.
class CatchUpPacer {
 public:
  // How soon to ask again after a refusal.
  static constexpr Duration step = 10ms;

  CatchUpPacer(const CommitTraffic& traffic, std::int64_t least_bytes_per_second)
      : traffic_(traffic), least_bytes_per_second_(least_bytes_per_second) {}

  bool may_send(Instant now);
  void note_sent(std::size_t bytes) { credit_ -= static_cast<std::int64_t>(bytes); }

 private:
  const CommitTraffic& traffic_;
  std::int64_t least_bytes_per_second_;
  std::int64_t credit_ = 0;
  std::uint64_t bytes_seen_ = 0;
  Instant last_asked_;
};

}  // namespace paceline
