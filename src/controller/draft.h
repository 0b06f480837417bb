#pragma once

#include "base/random.h"
#include "metadata/image.h"

namespace paceline {

// A change in the making. Each decision is a function of a draft: it sees the records written so
// far, and nothing outside changes until the delta has been committed.
class Draft {
 public:
  Draft(Image committed, Random& random, Timestamp time = {})
      : image_(std::move(committed)), random_(random), time_(time) {}

  // What these point to stays valid until the next change to that same record.
  const Image& image() const { return image_; }
  Random& random() { return random_; }
  Timestamp time() const { return time_; }  // For the record alone: nothing is decided by it.

  void put(const ClusterRecord& record);
  void put(const BrokerRecord& record);
  void put(const TopicRecord& record);
  void put(const PartitionRecord& record);
  void put(const std::vector<PlannedMove>& moves);
  void put(const AccessDelta& change);
  // Fills in the serial and the time.
  void put(HistoryEvent event);
  void remove_topic(Uuid id);
  void remove_broker(NodeId id);

  // What is known of a broker, for the history of any partition that it leaves in this draft.
  Evidence& evidence_against(NodeId broker) {
    return evidence_.try_emplace(broker, Evidence{broker}).first->second;
  }

  // Something that an operator should read in the log.
  void warn(std::string warning) { warnings_.push_back(std::move(warning)); }
  const std::vector<std::string>& warnings() const { return warnings_; }

  const MetadataDelta& delta() const { return delta_; }
  bool empty() const { return delta_ == MetadataDelta{}; }

 private:
  void preview(const MetadataDelta& step) { image_.apply(step, image_.index()); }

  Image image_;
  Random& random_;
  Timestamp time_;
  std::map<NodeId, Evidence> evidence_;
  MetadataDelta delta_;
  std::vector<std::string> warnings_;
};

}  // namespace paceline
