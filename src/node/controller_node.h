#pragma once

#include "node/active_controller.h"
#include "node/machine.h"
#include "quorum/quorum.h"
#include "storage/data_directories.h"
#include "transport/admissions.h"

namespace paceline {

// The controller role: a voter that keeps the metadata, serves it to brokers, and is the active
// controller while it leads the quorum. It lives on the control loop.
class ControllerNode final : private QuorumHandler {
 public:
  ControllerNode(Machine& machine, const NodeSettings& settings, const NodeSecurity& security,
                 DataDirectories& directories, Random& random, bool is_whole_cluster);

  Result<> start() { return quorum_.start(); }
  void accept(const ListenerSettings& listener, std::unique_ptr<Socket> socket);
  const Image& image() const { return image_; }
  bool has_caught_up() const { return quorum_.has_caught_up() && image_.index() > MetadataIndex{}; }

 private:
  struct BrokerConnection {
    Hello hello;
    std::unique_ptr<PeerConnection> peer;
    bool subscribed = false;
    QuorumMember progress;
    Lifetime lifetime;
  };
  struct PastDelta {
    MetadataIndex previous;
    MetadataUpdate update;
  };

  std::optional<std::string> cluster_id() const override { return directories_.cluster_id(); }
  void on_commit(MetadataIndex index, const Bytes& command) override;
  void on_snapshot(const Bytes& state) override;
  Bytes take_snapshot() override { return encode(snapshot()); }
  void on_leadership(bool leads) override;
  void on_failure(const Error& reason) override { machine_.exit(std::unexpected(reason)); }

  bool apply(const MetadataUpdate& update);
  MetadataUpdate snapshot() const;
  bool is_active() const { return active_ && active_->has_taken_over(); }
  void announce(BrokerConnection& connection);

  void accept_broker(const Hello& hello, std::unique_ptr<Socket> socket);
  Result<> on_message(BrokerConnection& connection, const Bytes& frame);
  Result<> on_message(BrokerConnection& connection, Register request);
  Result<> on_message(BrokerConnection& connection, const Heartbeat& heartbeat);
  Result<> on_message(BrokerConnection& connection, ReplicaReports reports);
  Result<> on_message(BrokerConnection& connection, const Call& call);
  void subscribe(BrokerConnection& connection, MetadataIndex applied);
  DescribeQuorumResponse describe_quorum() const;

  Machine& machine_;
  const NodeSettings& settings_;
  const NodeSecurity& security_;
  DataDirectories& directories_;
  Random& random_;
  bool is_whole_cluster_;

  Image image_;
  std::deque<PastDelta> recent_;  // So that a broker that changes controller needs no snapshot.
  std::size_t recent_bytes_ = 0;

  Quorum quorum_;
  std::unique_ptr<ActiveController> active_;
  Reception reception_;
  Admissions admissions_;
  LimitedLog stranger_log_;
  std::map<std::uint64_t, BrokerConnection> brokers_;
  std::uint64_t next_connection_ = 0;
};

}  // namespace paceline
