#pragma once

#include <map>
#include <set>

#include "protocol/fetch.h"
#include "protocol/marker.h"

namespace paceline {

// Tells which batches of one partition's answer to a fetch belong to aborted transactions.
class AbortFilter {
 public:
  explicit AbortFilter(const FetchResponse::Topic::Partition& answer) {
    if (!answer.aborted) return;
    for (const auto& [producer, first] : *answer.aborted) starts_.emplace(first, producer);
  }

  // It must be shown every batch, in order.
  bool drops(const Batch& batch) {
    const BatchHeader& header = batch.header;
    for (; !starts_.empty() && starts_.begin()->first < header.end_offset();
         starts_.erase(starts_.begin()))
      aborting_.insert(starts_.begin()->second);
    if (const auto marker = marker_in(batch); marker && marker->ending == Ending::abort)
      aborting_.erase(header.producer);
    return header.is_transactional() && aborting_.contains(header.producer);
  }

 private:
  std::multimap<Offset, ProducerId> starts_;
  std::set<ProducerId> aborting_;
};

}  // namespace paceline
