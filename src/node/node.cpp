#include "node/node.h"

#include "base/ranges.h"
#include "base/text.h"
#include "node/broker_node.h"
#include "node/controller_node.h"

namespace paceline {

Node::Node(Machine machine, NodeSettings settings)
    : machine_(std::move(machine)), settings_(std::move(settings)), random_(machine_.random_seed) {}

Node::~Node() = default;

Result<> Node::load_security() {
  if (!security_) security_ = TRY(NodeSecurity::load(settings_, machine_.read_file));
  return {};
}

Result<> Node::start() {
  TRY(load_security());
  TRY(open_directories());
  // Before registering: the controller takes a refused connection for a dead broker.
  TRY(listen());
  if (settings_.is_controller) {
    const auto is_private = [](const ListenerSettings& listener) {
      return listener.for_controller && listener.bind.port == 0;
    };
    controller_ =
        std::make_unique<ControllerNode>(machine_, settings_, *security_, *directories_, random_,
                                         std::ranges::any_of(settings_.listeners, is_private));
    TRY(controller_->start());
  }
  if (settings_.is_broker) {
    broker_ = std::make_unique<BrokerNode>(machine_, settings_, *security_, *directories_,
                                           TRY(ConnectionSeats::make(settings_, machine_.logger)));
    TRY(broker_->start(describe_broker(), controller_endpoints()));
  }
  // Only now, so that a start that fails says one thing.
  security_->watch_files(machine_.control, machine_.logger);
  for (const std::string& warning : settings_.file.warnings) machine_.logger.warn("{}", warning);
  if (!settings_.file.without_effect.empty()) {
    machine_.logger.info("these Kafka settings have no effect on Paceline: {}",
                         join(settings_.file.without_effect, ", "));
  }
  return {};
}

Result<> Node::open_directories() {
  std::vector<std::string> paths;
  if (settings_.is_broker) paths = settings_.log_directories;
  if (settings_.is_controller) paths = united(paths, {settings_.metadata_directory});
  directories_ = std::make_unique<DataDirectories>(
      TRY(DataDirectories::open(machine_.disk, paths, settings_.id, random_)));
  const Error* failed = find_in(directories_->failures(), settings_.metadata_directory);
  if (settings_.is_controller && failed != nullptr) return std::unexpected(*failed);
  return {};
}

Result<> Node::listen() {
  for (const ListenerSettings& listener : settings_.listeners) {
    listeners_.push_back(TRY(
        machine_.control.listen(listener.bind, [this, &listener](std::unique_ptr<Socket> socket) {
          if (listener.for_controller) return controller_->accept(listener, std::move(socket));
          broker_->accept(listener, std::move(socket));
        })));
  }
  return {};
}

BrokerDescription Node::describe_broker() {
  BrokerDescription self{.id = settings_.id,
                         .incarnation = Uuid::generate(random_),
                         .started_at = machine_.control.wall_time(),
                         .directories = directories_->ids(),
                         .peer_listener = settings_.peer_listener,
                         .shard_count = static_cast<std::int32_t>(machine_.shards.size()),
                         .format_level = supported_format_level};
  for (std::size_t i = 0; i < listeners_.size(); ++i) {
    const ListenerSettings& listener = settings_.listeners[i];
    if (listener.for_controller) continue;
    const auto& [host, port] = listener.advertised;
    self.listeners.push_back({listener.name, host.empty() ? machine_.host_name : host,
                              port == 0 ? listeners_[i]->port() : port});
  }
  self.peer_tls = settings_.to_brokers.tls.has_value();
  self.peer_mechanism = settings_.to_brokers.login.value_or(Login{}).mechanism;
  if (const std::string_view rack = settings_.layers().text("broker.rack"); !rack.empty())
    self.rack = rack;
  for (const auto& [name, value] : settings_.file.effective) {
    if (find_node_setting(name)->agreed) self.settings.push_back({name, value});
  }
  return self;
}

std::vector<Endpoint> Node::controller_endpoints() const {
  std::vector<Endpoint> endpoints;
  endpoints.reserve(settings_.voters.size());
  for (const VoterAddress& voter : settings_.voters) endpoints.push_back(voter.endpoint);
  for (std::size_t i = 0; endpoints.empty() && i < listeners_.size(); ++i) {
    const ListenerSettings& own = settings_.listeners[i];
    if (own.for_controller)
      endpoints.push_back(
          {own.bind.host.empty() ? "127.0.0.1" : own.bind.host, listeners_[i]->port()});
  }
  return endpoints;
}

void Node::stop() {
  if (std::exchange(stopping_, true)) return;
  machine_.logger.info("node {} is stopping", settings_.id);
  // A controller has nothing unsynced, and the others notice its exit within milliseconds.
  if (!broker_) return machine_.exit({});
  broker_->stop([this] { machine_.exit({}); });
}

std::optional<Image> Node::metadata() const {
  if (!controller_ || controller_->has_caught_up()) return applied_metadata();
  const Image* of_broker = broker_ ? broker_->image() : nullptr;
  return of_broker != nullptr ? std::optional{*of_broker} : std::nullopt;
}

std::optional<Image> Node::applied_metadata() const {
  const Image* of_broker = broker_ ? broker_->image() : nullptr;
  if (controller_ && (of_broker == nullptr || controller_->image().index() > of_broker->index()))
    return controller_->image();
  return of_broker != nullptr ? std::optional{*of_broker} : std::nullopt;
}

}  // namespace paceline
