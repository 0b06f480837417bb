#pragma once

#include "sim/faults/fault_context.h"

namespace paceline::sim {

// An operator who moves partitions about in the middle of everything else.
class Moves {
 public:
  Moves(FaultContext& context, Admin& admin) : context_(context), admin_(admin) {}

  void reassign();
  void cancel_all();
  void throttle();

 private:
  void reassign(const std::string& topic, std::int32_t index, const std::vector<NodeId>& target);

  FaultContext& context_;
  Admin& admin_;
};

}  // namespace paceline::sim
