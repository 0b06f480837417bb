#pragma once

#include "config/node_settings.h"
#include "io/dialer.h"
#include "io/reception.h"
#include "quorum/raft_messages.h"

namespace paceline {

class VoterLinksHandler {
 public:
  virtual ~VoterLinksHandler() = default;
  virtual std::optional<std::string> cluster_id() const = 0;
  virtual VoterStatus own_status() const = 0;
  virtual void on_status(NodeId from, const VoterStatus& status) = 0;
  virtual void on_raft_message(NodeId from, RaftMessage message) = 0;
  virtual void on_misconfigured(const Error& reason) = 0;
};

// A controller's connections to the others: one that it opens to each, and one that each opens to
// it.
class VoterLinks {
 public:
  VoterLinks(Loop& loop, const NodeSettings& settings, const Connector& connector,
             VoterLinksHandler& handler);
  ~VoterLinks();

  // Whether this node is known to be one of the voters. Addresses without ids have to answer first.
  bool has_found_self() const { return found_self_; }

  // Whether its process is gone: its connection to us has closed, and its address refuses ours.
  bool is_dead(NodeId voter) const;

  void send(NodeId to, const RaftMessage& message);
  void accept(const Hello& hello, std::unique_ptr<Socket> socket);

 private:
  class Outbound;

  void ask_statuses();
  void check_identities();

  Loop& loop_;
  NodeId self_;
  VoterLinksHandler& handler_;
  bool found_self_;
  std::vector<std::unique_ptr<Outbound>> outbound_;
  std::map<NodeId, std::unique_ptr<PeerConnection>> inbound_;
  Timer ask_again_;
};

}  // namespace paceline
