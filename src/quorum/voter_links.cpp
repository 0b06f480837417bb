#include "quorum/voter_links.h"

#include "base/text.h"

namespace paceline {
namespace {

// Status requests double as keepalives.
constexpr Duration status_interval = 500ms;
constexpr Duration status_interval_while_forming = 20ms;
constexpr Duration silence_limit = 3s;

// Raft sends again whatever is lost.
constexpr std::size_t most_queued_bytes = 8 * mib;
constexpr std::size_t most_inbound = 32;

}  // namespace

class VoterLinks::Outbound final : private DialerHandler {
 public:
  Outbound(VoterLinks& links, const VoterAddress& address, const Connector& connector)
      : node(address.id),
        dialer(links.loop_, address.endpoint,
               {.silence_limit = silence_limit, .connector = connector}, *this),
        links_(links) {}

  std::optional<NodeId> node;
  bool refuses_connections = false;
  std::optional<std::string> refusal;
  Dialer dialer;

 private:
  Hello introduce() override {
    return {.purpose = PeerPurpose::quorum,
            .cluster_id = links_.handler_.cluster_id(),
            .node = links_.self_};
  }

  Result<> on_open(const HelloReply& reply) override {
    if (node && node != reply.node) return failure("node {} answers there", reply.node);
    node = reply.node;
    refuses_connections = false;
    refusal.reset();
    links_.check_identities();
    dialer.send(StatusRequest{});
    return {};
  }

  Result<> on_message(const Bytes& frame) override {
    return dispatch_peer_frame<VoterStatus>(frame, [&](const VoterStatus& status) {
      if (node) links_.handler_.on_status(*node, status);
    });
  }

  void on_refusal(const HelloReply& reply) override {
    refusal = reply.refusal;
    links_.check_identities();
  }

  void on_down(const Error& reason) override {
    refuses_connections = reason.code == std::errc::connection_refused;
  }

  VoterLinks& links_;
};

VoterLinks::VoterLinks(Loop& loop, const NodeSettings& settings, const Connector& connector,
                       VoterLinksHandler& handler)
    : loop_(loop),
      self_(settings.id),
      handler_(handler),
      found_self_(settings.voters.empty()),
      ask_again_(loop, [this] { ask_statuses(); }) {
  for (const VoterAddress& address : settings.voters) {
    if (address.id == self_) {
      found_self_ = true;
    } else {
      outbound_.push_back(std::make_unique<Outbound>(*this, address, connector));
    }
  }
  ask_statuses();
}

VoterLinks::~VoterLinks() = default;

void VoterLinks::ask_statuses() {
  std::erase_if(outbound_, [&](const auto& link) { return link->node == self_; });
  for (const auto& link : outbound_) link->dialer.send(StatusRequest{});
  if (outbound_.empty()) return;
  ask_again_.arm(handler_.own_status().founders.empty() ? status_interval_while_forming
                                                        : status_interval);
}

void VoterLinks::check_identities() {
  std::size_t known = 0;
  std::size_t refusals = 0;
  std::string refusal;
  for (const auto& link : outbound_) {
    found_self_ |= link->node == self_;
    known += link->node ? 1 : 0;
    refusals += link->refusal ? 1 : 0;
    refusal = link->refusal.value_or(refusal);
  }
  if (!found_self_ && known == outbound_.size()) {
    handler_.on_misconfigured(
        {"this controller is not at any address in controller.quorum.bootstrap.servers"});
  } else if (2 * refusals > outbound_.size() + 1) {
    // One stranger must not stop a healthy node. If most refuse us, the stranger is us.
    handler_.on_misconfigured(
        {"the other controllers refuse this node's data directory: " + printable(refusal)});
  }
}

bool VoterLinks::is_dead(NodeId voter) const {
  return !inbound_.contains(voter) && std::ranges::any_of(outbound_, [&](const auto& link) {
    return link->node == voter && link->refuses_connections;
  });
}

void VoterLinks::send(NodeId to, const RaftMessage& message) {
  for (const auto& link : outbound_) {
    if (link->node == to && link->dialer.queued_bytes() < most_queued_bytes)
      link->dialer.send(message);
  }
}

void VoterLinks::accept(const Hello& hello, std::unique_ptr<Socket> socket) {
  const NodeId from = hello.node;
  if (inbound_.size() >= most_inbound && !inbound_.contains(from)) return;
  const auto on_message = [this, from](const Bytes& frame) {
    if (holds<StatusRequest>(frame)) {
      PeerConnection& connection = *inbound_.at(from);
      if (connection.queued_bytes() == 0) connection.send(handler_.own_status());
      return Result<>{};
    }
    return dispatch_peer_frame<RaftMessage>(
        frame, [&](RaftMessage message) { handler_.on_raft_message(from, std::move(message)); });
  };
  inbound_[from] = std::make_unique<PeerConnection>(
      loop_, std::move(socket), answer_hello(hello, self_, handler_.cluster_id()), silence_limit,
      PeerConnection::Handlers{on_message, [this, from] { inbound_.erase(from); }});
  // Someone has just started, and may be waiting for us.
  for (const auto& link : outbound_) {
    if (link->refuses_connections) link->dialer.retry_now();
  }
}

}  // namespace paceline
