#pragma once

#include <deque>
#include <map>

#include "client/coordinator_client.h"
#include "client/topic_routes.h"
#include "sim/check/transaction_history.h"
#include "sim/run/client_process.h"

namespace paceline::sim {

// One instance of a transactional producer, under either protocol. It commits, aborts, dawdles past
// its timeout and now and then breaks the rules, until another instance fences it.
class TransactionalWriter {
 public:
  // One that closes writes a single transaction to every partition.
  enum class Role : std::uint8_t { ordinary, closing };
  TransactionalWriter(Stage& stage, TransactionHistory& history, std::string id, Role role);

  bool has_ended() const { return has_ended_; }
  // Once a closing writer has committed.
  const NamedOffsets& closing_offsets() const { return closing_offsets_; }

 private:
  struct Step {
    enum class Kind : std::uint8_t { claim, add, write, add_offsets, offsets, commit, abort };
    Kind kind;
    NamedPartition partition;
    std::string key;
    std::string value;
  };

  void plan_transaction();
  void plan_writes(const TopicPlan& topic, std::int32_t index);
  void attempt();
  void claim();
  void write(const Step& step);
  void commit_offsets();
  void end(bool commits);
  template <typename Request, typename ErrorOf>
  void ask(CoordinatorClient& coordinator, Request request, std::int16_t version, ErrorOf error_of);
  void adopt(ProducerIdentity producer);
  void on_outcome(std::optional<ErrorCode> error);
  void recover();

  Stage& stage_;
  const TransactionPlan& plan_;
  Random& random_;
  TransactionHistory& history_;
  std::string id_;
  Role role_;
  bool raises_epochs_;
  Duration request_timeout_;
  ClientProcess client_;
  CoordinatorClient coordinator_;
  CoordinatorClient group_;
  BrokerPool leaders_;
  std::map<std::string, TopicRoutes> routes_;

  std::optional<ProducerIdentity> producer_;
  std::map<NamedPartition, std::int32_t> sequences_;
  TransactionId current_{};
  std::deque<Step> steps_;
  NamedOffsets written_;
  NamedOffsets closing_offsets_;
  bool has_stray_request_ = false;  // One that got no answer, and may yet arrive.
  bool has_ended_ = false;
  Timer next_;
};

}  // namespace paceline::sim
