#pragma once

#include <map>

#include "coordinator/group_step.h"
#include "protocol/offset_fetch.h"

namespace paceline {

// One group's offsets.
class CommittedOffsets {
 public:
  using Place = std::pair<std::string, std::int32_t>;  // A topic and a partition.

  bool empty() const { return offsets_.empty(); }
  std::size_t footprint(std::size_t group_id_size) const {
    return bytes_ + (offsets_.size() * group_id_size);
  }

  // How much the footprint would grow.
  std::size_t growth(const Place& place, std::size_t metadata_size,
                     std::size_t group_id_size) const;

  void replay(const Place& place, std::optional<OffsetValue> value);
  void commit(GroupStep& step, const Place& place, OffsetValue value);
  void erase(GroupStep& step, const Place& place);
  void erase_if(GroupStep& step,
                const std::function<bool(const Place&, const OffsetValue&)>& is_unwanted);

  // Offset -1 if there is none, or if it belongs to an earlier topic of that name.
  FetchedOffsets::Partition find(const Topic* topic, std::int32_t index) const;
  std::vector<FetchedOffsets> all(const Image& image) const;

 private:
  std::map<Place, OffsetValue> offsets_;
  std::size_t bytes_ = 0;
};

}  // namespace paceline
