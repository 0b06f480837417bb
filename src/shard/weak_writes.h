#pragma once

#include <map>

#include "base/ranges.h"
#include "inspection/inspect_broker.h"
#include "metadata/image.h"

namespace paceline {

// Remembers who last wrote to each topic with acks 0 or 1, for `paceline doctor`.
class WeakWrites {
 public:
  void note(Uuid topic, std::int16_t acks, std::string_view client_id, Timestamp now) {
    constexpr std::size_t longest_client_id = 100;
    WeakWrite& write = latest_[{topic, acks}];
    write.topic = topic;
    write.acks = acks;
    write.client_id = client_id.substr(0, longest_client_id);
    write.time = now;
  }
  void forget_deleted_topics(const Image& image) {
    std::erase_if(
        latest_, [&](const auto& entry) { return image.find_topic(entry.first.first) == nullptr; });
  }
  void list(std::vector<WeakWrite>& writes) const {
    for (const auto& [key, write] : latest_) writes.push_back(write);
  }

 private:
  std::map<std::pair<Uuid, std::int16_t>, WeakWrite> latest_;
};

}  // namespace paceline
