#include "api/fetch_session.h"

#include "base/ranges.h"
#include "protocol/topic_name.h"

namespace paceline {
namespace {

std::int32_t next_positive(std::int32_t number) { return number == INT32_MAX ? 1 : number + 1; }

}  // namespace

FetchSession::FetchSession(FetchSessionBudget& budget, bool by_id)
    : budget_(budget), by_id_(by_id), id_(budget.last_id = next_positive(budget.last_id)) {
  --budget_.slots;
}

FetchSession::~FetchSession() {
  ++budget_.slots;
  budget_.partitions += entries_.size();
}

std::unique_ptr<FetchSession> FetchSession::open(FetchSessionBudget& budget,
                                                 const FetchRequest& request, bool by_id) {
  if (budget.slots == 0) return nullptr;
  auto session = std::make_unique<FetchSession>(budget, by_id);
  return session->add(request.topics) ? std::move(session) : nullptr;
}

// False if they do not fit.
bool FetchSession::add(const std::vector<FetchRequest::Topic>& topics) {
  for (const auto& topic : topics) {
    // Each entry holds a copy of the name.
    if (!by_id_ && !check_topic_name(topic.name)) return false;
    for (const auto& partition : topic.partitions) {
      const Key key{topic.id, topic.name, partition.index};
      if (Entry* known = find_in(entries_, key)) {
        known->wanted = partition;
        continue;
      }
      if (budget_.partitions == 0) return false;
      --budget_.partitions;
      entries_.emplace(key, Entry{partition, next_place_++});
    }
  }
  return true;
}

ErrorCode FetchSession::update(const FetchRequest& request, bool by_id) {
  if (request.session_epoch != next_epoch_) return ErrorCode::invalid_fetch_session_epoch;
  if (by_id != by_id_) return ErrorCode::fetch_session_topic_id_error;
  next_epoch_ = next_positive(next_epoch_);
  if (!add(request.topics)) return ErrorCode::fetch_session_id_not_found;
  for (const auto& topic : request.forgotten) {
    for (const std::int32_t index : topic.partitions)
      budget_.partitions += entries_.erase({topic.id, topic.name, index});
  }
  return ErrorCode::none;
}

std::vector<FetchRequest::Topic> FetchSession::topics() const {
  std::vector<const std::pair<const Key, Entry>*> order;
  order.reserve(entries_.size());
  for (const auto& entry : entries_) order.push_back(&entry);
  std::ranges::sort(order, {}, [](const auto* entry) { return entry->second.place; });
  std::vector<FetchRequest::Topic> topics;
  for (const auto* entry : order) {
    const auto& [id, name, index] = entry->first;
    if (topics.empty() || topics.back().id != id || topics.back().name != name)
      topics.push_back({name, id});
    topics.back().partitions.push_back(entry->second.wanted);
  }
  return topics;
}

void FetchSession::finish(FetchResponse& response, bool only_news) {
  response.session_id = id_;
  for (auto& topic : response.topics) {
    std::erase_if(topic.partitions, [&](const FetchResponse::Topic::Partition& result) {
      Entry& entry = entries_.at({topic.id, topic.name, result.index});
      const bool has_records = result.records && !result.records->empty();
      const bool is_news =
          has_records || result.error != ErrorCode::none || result.preferred_replica ||
          result.high_watermark != entry.high_watermark ||
          result.last_stable != entry.last_stable || result.log_start != entry.log_start;
      entry.last_stable = result.last_stable;
      entry.high_watermark = result.high_watermark;
      entry.log_start = result.log_start;
      if (has_records) entry.place = next_place_++;
      return only_news && !is_news;
    });
  }
  if (only_news)
    std::erase_if(response.topics, [](const auto& topic) { return topic.partitions.empty(); });
}

}  // namespace paceline
