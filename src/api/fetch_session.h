#pragma once

#include <map>

#include "protocol/fetch.h"

namespace paceline {

// What the sessions of one shard may still take.
struct FetchSessionBudget {
  std::size_t slots = 0;
  std::size_t partitions = 500'000;
  std::int32_t last_id = 0;
};

// The partitions that a consumer is fetching, so that requests and replies need name only those
// that have changed. A session belongs to its connection: clients start a new one after
// reconnecting, and an id can never reach someone else's.
class FetchSession {
 public:
  // Null if there is no room.
  static std::unique_ptr<FetchSession> open(FetchSessionBudget& budget, const FetchRequest& request,
                                            bool by_id);
  FetchSession(FetchSessionBudget& budget, bool by_id);
  ~FetchSession();

  std::int32_t id() const { return id_; }
  bool is_empty() const { return entries_.empty(); }

  // Takes in an incremental request. After an error the session is of no more use.
  ErrorCode update(const FetchRequest& request, bool by_id);

  // Those that have waited longest for records come first.
  std::vector<FetchRequest::Topic> topics() const;

  // Notes what the client is told. With `only_news`, it leaves out what the client knows already.
  void finish(FetchResponse& response, bool only_news);

 private:
  using Key = std::tuple<Uuid, std::string, std::int32_t>;
  struct Entry {
    FetchRequest::Topic::Partition wanted;
    std::uint64_t place = 0;
    std::optional<Offset> high_watermark;
    std::optional<Offset> last_stable;
    std::optional<Offset> log_start;
  };
  bool add(const std::vector<FetchRequest::Topic>& topics);

  FetchSessionBudget& budget_;
  bool by_id_;
  std::int32_t id_;
  std::int32_t next_epoch_ = 1;
  std::uint64_t next_place_ = 0;
  std::map<Key, Entry> entries_;
};

}  // namespace paceline
