#pragma once

#include "admin/json.h"
#include "base/endpoint.h"
#include "base/types.h"
#include "cli/dev.h"
#include "cli/key_value.h"

namespace paceline {

struct DevNode {
  NodeId id{};
  bool is_controller = false;
  Endpoint endpoint;
  std::string directory;  // Its settings and its log lie beside this.

  std::string name() const;
  std::string settings_file() const { return directory + ".properties"; }
  std::string log_file() const { return directory + ".log"; }
};

inline std::string console_address_file(const std::string& data_dir) {
  return data_dir + "/console.address";
}

// The ids, ports, files and settings of a `paceline dev` cluster. It does no I/O.
class DevPlan {
 public:
  // Both paths are absolute, so that a node can be restarted from any directory.
  static Result<DevPlan> make(const DevOptions& options, const std::string& data_dir,
                              std::string program);

  // The brokers in order, and then the controller.
  const std::vector<DevNode>& nodes() const { return nodes_; }
  std::size_t broker_count() const { return nodes_.size() - 1; }

  const std::string& data_dir() const { return data_dir_; }
  const Endpoint& console() const { return console_; }
  bool may_move_console() const { return may_move_console_; }  // If its port is taken.

  std::string settings_of(const DevNode& node) const;
  std::vector<std::string> command_of(const DevNode& node) const;

  // For the user to paste into a shell.
  std::string restart_command(const DevNode& node) const;
  // Both take the nodes' process ids, in order.
  std::string welcome(const std::vector<int>& pids, const Endpoint& console) const;
  Json report(const std::vector<int>& pids, const Endpoint& console) const;

 private:
  std::string bootstrap_servers() const;
  std::vector<KeyValue> own_settings(const DevNode& node) const;

  std::string program_;
  std::string data_dir_;
  Endpoint console_;
  bool may_move_console_ = false;
  std::vector<DevNode> nodes_;
  std::vector<KeyValue> overrides_;
};

}  // namespace paceline
