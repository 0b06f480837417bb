#pragma once

#include <memory>
#include <string>

#include "protocol/marker.h"

namespace paceline {

// One request can hold very many writes, and an id can be long.
using SharedId = std::shared_ptr<const std::string>;

// The transaction that a write claims to be part of.
struct Enlistment {
  SharedId transactional_id;
  ProducerIdentity producer;
  bool adds = false;  // As with transaction.version 2, the write itself adds its partition.

  friend bool operator==(const Enlistment& a, const Enlistment& b) {
    return a.producer == b.producer && a.adds == b.adds &&
           (a.transactional_id == b.transactional_id || *a.transactional_id == *b.transactional_id);
  }
};

}  // namespace paceline
