#pragma once

#include "inspection/inspect_broker.h"

namespace paceline {

inline Offset stable_end_of(const ReplicaStatus& replica) {
  return replica.stable_end.value_or(replica.high_watermark);
}

}  // namespace paceline
