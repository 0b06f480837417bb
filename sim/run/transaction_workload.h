#pragma once

#include <list>

#include "inspection/inspect_broker.h"
#include "sim/run/admin.h"
#include "sim/run/cluster.h"
#include "sim/run/committed_reader.h"
#include "sim/run/transactional_writer.h"

namespace paceline::sim {

// Transactional producers that replace each other, and read_committed consumers. After healing no
// replica may hold an open transaction, and each transaction must be wholly there or wholly gone.
class TransactionWorkload {
 public:
  TransactionWorkload(Stage& stage, Cluster& cluster, Admin& admin);

  void advance();
  // As TopicWorkload's.
  Result<> settle();
  std::uint64_t commits_acknowledged() const { return history_.commits_acknowledged(); }

 private:
  struct Seat {
    Seat(ClusterClient& cluster, std::string name) : id(std::move(name)), group(cluster, id) {}

    std::string id;
    std::unique_ptr<TransactionalWriter> writer;
    std::unique_ptr<TransactionalWriter> zombie;
    CoordinatorClient group;
    bool is_fetching = false;
    std::optional<Offset> final_offset;
  };

  bool is_ready();
  void start_reader(const TopicPlan& topic);
  void fetch_offset(Seat& seat, bool is_final);
  Result<> await_no_open_transaction();
  void on_inspected(NodeId broker, const InspectBrokerResponse& response);
  Result<> await_closing_transaction();
  Result<> audit();

  Stage& stage_;
  Cluster& cluster_;
  Admin& admin_;
  const TransactionPlan& plan_;
  TransactionHistory history_;
  ClientProcess auditor_;
  std::list<Seat> seats_;
  std::map<std::string, CommittedReader> readers_;

  bool is_healed_ = false;
  std::map<NodeId, Result<>> inspections_;
  std::set<NodeId> being_inspected_;
  std::optional<TransactionalWriter> closer_;
  std::size_t closers_ = 0;
  std::list<CommittedReader> final_readers_;
  bool is_audited_ = false;
};

}  // namespace paceline::sim
