#pragma once

#include <map>

#include "coordinator/group_step.h"
#include "protocol/offset_fetch.h"

namespace paceline {

// One group's offsets. Of two for one partition the one written last counts, whichever transaction
// ends first, since that is the one which compaction keeps.
class CommittedOffsets {
 public:
  using Place = std::pair<std::string, std::int32_t>;  // A topic and a partition.

  bool empty() const { return offsets_.empty() && pending_.empty(); }
  std::size_t footprint(std::size_t group_id_size) const {
    return bytes_ + (count_ * group_id_size);
  }

  // How much the footprint would grow.
  std::size_t growth(const Place& place, std::size_t metadata_size, std::size_t group_id_size,
                     std::optional<ProducerId> transaction) const;

  void replay(const Place& place, std::optional<OffsetValue> value);
  void replay_pending(const Place& place, OffsetValue value, ProducerId producer);
  void commit(GroupStep& step, const Place& place, OffsetValue value,
              std::optional<ProducerIdentity> transaction);
  void end_transaction(ProducerId producer, Ending ending);
  void erase(GroupStep& step, const Place& place);
  void erase_all(GroupStep& step);
  // It spares those that a transaction may yet replace.
  void erase_if(GroupStep& step,
                const std::function<bool(const Place&, const OffsetValue&)>& is_unwanted);

  // Offset -1 if there is none, or if it belongs to an earlier topic of that name.
  FetchedOffsets::Partition find(const Topic* topic, std::int32_t index, bool require_stable) const;
  std::vector<FetchedOffsets> all(const Image& image, bool require_stable = false) const;

 private:
  struct Pending {
    ProducerId producer;
    OffsetValue value;
  };
  void set(const Place& place, std::optional<OffsetValue> value);
  void note_added(const Place& place, const OffsetValue& value);
  void note_removed(const Place& place, const OffsetValue& value);

  std::map<Place, OffsetValue> offsets_;
  std::map<Place, std::vector<Pending>> pending_;  // In the order written, and never empty.
  std::size_t count_ = 0;
  std::size_t bytes_ = 0;
};

}  // namespace paceline
