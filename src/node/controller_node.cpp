#include "node/controller_node.h"

#include "node/apply_update.h"
#include "node/log_changes.h"

namespace paceline {
namespace {

constexpr std::size_t most_recent_deltas = 256;
constexpr std::size_t most_recent_bytes = 4 * mib;

// A broker this far behind is better served by a snapshot on a new connection.
constexpr std::size_t most_unsent_bytes = 256 * mib;
constexpr Duration broker_silence_limit = 30s;

}  // namespace

ControllerNode::ControllerNode(Machine& machine, const NodeSettings& settings,
                               const NodeSecurity& security, DataDirectories& directories,
                               Random& random, bool is_whole_cluster)
    : machine_(machine),
      settings_(settings),
      security_(security),
      directories_(directories),
      random_(random),
      is_whole_cluster_(is_whole_cluster),
      quorum_(machine.control, machine.disk, machine.logger, settings, security.to_controllers(),
              random, *this),
      reception_(machine.control,
                 [this](const Hello& hello, std::unique_ptr<Socket> socket) {
                   if (hello.purpose == PeerPurpose::quorum) {
                     quorum_.accept(hello, std::move(socket));
                   } else if (hello.purpose == PeerPurpose::control) {
                     accept_broker(hello, std::move(socket));
                   }
                 }),
      admissions_({machine.control, machine.logger, security, [this] { return &image_.access(); }}),
      stranger_log_(machine.logger) {}

void ControllerNode::accept(const ListenerSettings& listener, std::unique_ptr<Socket> socket) {
  // The descriptors that a node keeps back are few.
  constexpr std::size_t most_logging_in = 128;
  if (admissions_.size() >= most_logging_in) admissions_.drop_oldest();
  admissions_.admit(listener, std::move(socket),
                    [this, &listener](std::unique_ptr<Socket> admitted, const Identity& who) {
                      if (security_.is_node(listener, who))
                        return reception_.accept(std::move(admitted));
                      stranger_log_.warn(machine_.control.now(),
                                         "denied {} a connection as a node: it is neither this "
                                         "node's own user nor in super.users",
                                         who.describe());
                    });
}

MetadataUpdate ControllerNode::snapshot() const {
  return {image_.index(), true, encode(image_.snapshot())};
}

bool ControllerNode::apply(const MetadataUpdate& update) {
  const Image before = image_;
  const auto applied = apply_update(image_, update, directories_);
  if (!applied) on_failure(applied.error());
  if (applied && active_) log_changes(machine_.logger, before, image_, **applied);
  return applied.has_value();
}

void ControllerNode::on_snapshot(const Bytes& state) {
  const auto update = decode<MetadataUpdate>(state);
  if (!update)
    return on_failure({"the metadata snapshot cannot be read: " + update.error().message});
  recent_.clear();
  recent_bytes_ = 0;
  apply(*update);
}

void ControllerNode::on_commit(MetadataIndex index, const Bytes& command) {
  const PastDelta delta{image_.index(), {index, false, command}};
  if (!apply(delta.update)) return;
  recent_.push_back(delta);
  recent_bytes_ += command.size();
  for (; recent_.size() > most_recent_deltas || recent_bytes_ > most_recent_bytes;
       recent_.pop_front()) {
    recent_bytes_ -= recent_.front().update.delta.size();
  }
  std::erase_if(brokers_, [](const auto& entry) {
    return entry.second.peer->queued_bytes() > most_unsent_bytes;
  });
  for (auto& [id, connection] : brokers_) {
    if (connection.subscribed) connection.peer->send(delta.update);
  }
  if (active_) active_->on_committed();
}

void ControllerNode::on_leadership(bool leads) {
  if (!leads) {
    machine_.logger.info("node {} is a standby controller again", settings_.id);
    active_.reset();
    // Brokers send whatever was unanswered again when they reconnect.
    return brokers_.clear();
  }
  active_ = std::make_unique<ActiveController>(ActiveController::Setup{
      .loop = machine_.control,
      .logger = machine_.logger,
      .settings = settings_,
      .security = security_,
      .random = random_,
      .image = image_,
      .is_whole_cluster = is_whole_cluster_,
      .propose = [this](const Bytes& command) { quorum_.propose(command); },
      .on_taken_over =
          [this] {
            machine_.logger.info("node {} is the active controller (controller epoch {})",
                                 settings_.id, image_.cluster().controller_epoch);
            for (auto& [id, connection] : brokers_) announce(connection);
          }});
}

void ControllerNode::announce(BrokerConnection& connection) {
  connection.peer->send(ControllerActive{
      image_.cluster().controller_epoch,
      static_cast<std::int32_t>(to_millis(active_->session_timeout())), known_calls()});
}

void ControllerNode::accept_broker(const Hello& hello, std::unique_ptr<Socket> socket) {
  const HelloReply reply = answer_hello(hello, settings_.id, cluster_id());
  const std::uint64_t id = next_connection_++;
  BrokerConnection& connection = brokers_[id];
  connection.hello = hello;
  connection.peer = std::make_unique<PeerConnection>(
      machine_.control, std::move(socket), reply, broker_silence_limit,
      PeerConnection::Handlers{
          [this, &connection](const Bytes& frame) { return on_message(connection, frame); },
          [this, id] { brokers_.erase(id); }});
  if (is_active() && !reply.refusal) announce(connection);
}

Result<> ControllerNode::on_message(BrokerConnection& connection, const Bytes& frame) {
  if (connection.peer->queued_bytes() > most_unsent_bytes)
    return failure("it does not read its replies");
  if (!is_active() && !holds<Heartbeat>(frame)) return failure("this controller is not active");
  return dispatch_peer_frame<Register, Heartbeat, ReplicaReports, Call>(
      frame, [&]<typename Message>(Message&& message) {
        return on_message(connection, std::forward<Message>(message));
      });
}

Result<> ControllerNode::on_message(BrokerConnection& connection, Register request) {
  // We may not have known our own cluster yet when it said hello.
  if (const auto refusal = answer_hello(connection.hello, settings_.id, cluster_id()).refusal) {
    connection.peer->send(
        RegistrationRefused{"its data directory is of another cluster: " + *refusal, true});
    return {};
  }
  if (request.broker.id != connection.hello.node) return failure("it registers under another id");
  const MetadataIndex applied = request.applied;
  active_->register_broker(
      std::move(request),
      connection.lifetime.guard(
          [this, &connection, applied](const std::optional<RegistrationRefused>& refusal) {
            if (refusal) return connection.peer->send(*refusal);
            subscribe(connection, applied);
          }));
  return {};
}

void ControllerNode::subscribe(BrokerConnection& connection, MetadataIndex applied) {
  if (std::exchange(connection.subscribed, true) || applied == image_.index()) return;
  auto next = std::ranges::find(recent_, applied, &PastDelta::previous);
  // A broker that has just started must not act out the history before its registration.
  if (applied == MetadataIndex{} || next == recent_.end()) return connection.peer->send(snapshot());
  for (; next != recent_.end(); ++next) connection.peer->send(next->update);
}

Result<> ControllerNode::on_message(BrokerConnection& connection, const Heartbeat& heartbeat) {
  QuorumMember& progress = connection.progress;
  progress = {.id = connection.hello.node,
              .log_end = raw(std::min(heartbeat.applied, image_.index())) + 1,
              .last_fetch = machine_.control.wall_time(),
              .last_caught_up = progress.last_caught_up};
  if (heartbeat.applied >= image_.index()) progress.last_caught_up = progress.last_fetch;
  connection.peer->send(is_active() ? active_->on_heartbeat(connection.hello.node, heartbeat)
                                    : HeartbeatReply{});
  return {};
}

Result<> ControllerNode::on_message(BrokerConnection& connection, ReplicaReports reports) {
  active_->on_reports(connection.hello.node, std::move(reports));
  return {};
}

DescribeQuorumResponse ControllerNode::describe_quorum() const {
  DescribeQuorumResponse response;
  auto& state = response.topics.emplace_back().partitions.emplace_back(quorum_.describe());
  std::map<NodeId, QuorumMember> observers;
  for (const auto& [number, connection] : brokers_) {
    if (connection.progress.last_fetch) observers[connection.hello.node] = connection.progress;
  }
  for (const QuorumMember& voter : state.voters) observers.erase(voter.id);
  for (const auto& [id, observer] : observers) state.observers.push_back(observer);
  const auto listener =
      std::ranges::find(settings_.listeners, true, &ListenerSettings::for_controller);
  for (const auto& [id, endpoint] : settings_.voters) {
    if (id) response.nodes.push_back({*id, {{listener->name, endpoint.host, endpoint.port}}});
  }
  return response;
}

Result<> ControllerNode::on_message(BrokerConnection& connection, const Call& call) {
  if (const ApiInfo& api = DescribeQuorumRequest::api; call.api_key == api.key) {
    connection.peer->send(CallReply{call.id, encode(describe_quorum(), api.at(call.version))});
    return {};
  }
  active_->call(TRY(parse_call(call)),
                connection.lifetime.guard([&connection, id = call.id](Bytes body) {
                  connection.peer->send(CallReply{id, std::move(body)});
                }));
  return {};
}

}  // namespace paceline
