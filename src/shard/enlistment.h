#pragma once

#include <string>

#include "protocol/marker.h"

namespace paceline {

// The transaction that a write claims to be part of.
struct Enlistment {
  std::string transactional_id;
  ProducerIdentity producer;
  bool adds = false;  // As with transaction.version 2, the write itself adds its partition.

  friend bool operator==(const Enlistment&, const Enlistment&) = default;
};

}  // namespace paceline
