#pragma once

#include "admin/cluster_status.h"
#include "admin/id_filter.h"
#include "admin/page.h"

namespace paceline {

// What a coordinator and the partitions' leaders say of one transaction, put together.
struct TransactionView {
  struct Part {
    const PartitionRecord* record;
    std::optional<Offset> first;  // Unless its leader lists no records of it.
  };

  ProducerId producer;
  std::int64_t age_ms = 0;
  const TransactionStatus* coordinated = nullptr;  // Null if no coordinator lists it.
  std::optional<NodeId> coordinator;
  bool is_hung = false;
  std::vector<Part> parts;

  // Empty if it is unknown, or hidden by ACLs.
  std::optional<std::string> id(const IdFilter& may_name) const;
  std::string_view state() const;
};

// Oldest first. They point into the status.
std::vector<TransactionView> open_transactions(const ClusterStatus& status);

// Those that every coordinator disowns. Brokers answer at different moments, so such a one may
// just have ended: it hangs only if its leader still has it afterwards.
std::set<TransactionStart> disowned_transactions(const ClusterStatus& status, Duration patience);

Json transactions_report(const ClusterStatus& status, Page page, const IdFilter& may_name);

}  // namespace paceline
