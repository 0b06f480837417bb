#pragma once

#include "config/node_settings.h"
#include "metadata/image.h"
#include "node/machine.h"
#include "storage/data_directories.h"
#include "transport/node_security.h"

namespace paceline {

class BrokerNode;
class ControllerNode;

// A broker, a controller or both. Call its members on the control loop, and destroy it only when no
// loop is running.
class Node {
 public:
  Node(Machine machine, NodeSettings settings);
  ~Node();

  // What goes wrong later ends in `Machine::exit`.
  Result<> start();
  // Loads its keys, if `start` has not yet.
  Result<> load_security();

  // Hands over leadership, flushes, and then calls `Machine::exit`.
  void stop();

  // The newest that this node holds. Nothing until it has heard from the quorum's leader and caught
  // up, so that what it shows does not go back in time after a restart.
  std::optional<Image> metadata() const;

  const NodeSettings& settings() const { return settings_; }
  const NodeSecurity& security() const { return *security_; }  // Once it is loaded.

  // The same, but also while a controller is replaying its log. For checking what it replays.
  std::optional<Image> applied_metadata() const;

 private:
  Result<> open_directories();
  Result<> listen();
  BrokerDescription describe_broker();
  std::vector<Endpoint> controller_endpoints() const;

  Machine machine_;
  NodeSettings settings_;
  Random random_;
  std::unique_ptr<NodeSecurity> security_;
  std::unique_ptr<DataDirectories> directories_;
  std::unique_ptr<ControllerNode> controller_;
  std::unique_ptr<BrokerNode> broker_;
  std::vector<std::unique_ptr<Listener>> listeners_;  // In the order of the settings.
  bool stopping_ = false;
};

}  // namespace paceline
