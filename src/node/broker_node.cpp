#include "node/broker_node.h"

#include "base/marks.h"

namespace paceline {
namespace {

// Without a controller there is nobody to hand over to, though an election may be just ending.
constexpr Duration format_retry_interval = 100ms;
constexpr Duration stop_without_controller = 1s;
constexpr Duration longest_wait_for_consent = 10s;
constexpr Duration longest_wait_for_disks = 45s;

}  // namespace

BrokerNode::BrokerNode(Machine& machine, const NodeSettings& settings, const NodeSecurity& security,
                       DataDirectories& directories, ConnectionSeats seats)
    : machine_(machine),
      settings_(settings),
      security_(security),
      directories_(directories),
      seats_(std::move(seats)),
      fence_(machine.disk, machine.logger),
      raise_format_(machine.control, [this] { raise_format_level(); }),
      stop_regardless_(machine.control,
                       [this] {
                         machine_.logger.warn(
                             "stopping without the controller's consent; it will move this "
                             "broker's partitions when "
                             "it can");
                         on_may_stop();
                       }),
      stop_unflushed_(machine.control, [this] {
        machine_.logger.warn(
            "stopping before the logs are flushed, since the disk has not finished in {} ms; the "
            "next start will count as unclean",
            to_millis(longest_wait_for_disks));
        on_stopped_();
      }) {
  // Open files are shared out: some for other nodes and the pool, and the rest between logs and
  // clients.
  const std::size_t count = machine.shards.size();
  const std::size_t share =
      (machine.open_file_limit - std::min(machine.open_file_limit / 4, 256 + (64 * count))) / count;
  const std::size_t for_logs = std::max<std::size_t>(share / 2, 4);
  for (std::size_t index = 0; index < count; ++index) {
    shards_.push_back(std::make_unique<Shard>(ShardContext::Setup{
        *machine.shards[index], machine.disk, machine.logger, settings, security, *this, index,
        count, for_logs, machine.random_seed + index + 1}));
  }
  ControllerGateway& gateway = *this;
  for (std::size_t index = 0; index < count; ++index) {
    servers_.push_back(std::make_unique<ApiServer>(settings, security, machine.logger, all_shards(),
                                                   index, gateway,
                                                   std::max<std::size_t>(share / 2, 16)));
  }
}

std::vector<Shard*> BrokerNode::all_shards() const {
  std::vector<Shard*> all;
  all.reserve(shards_.size());
  for (const auto& shard : shards_) all.push_back(shard.get());
  return all;
}

void BrokerNode::gather(const std::function<void(Shard&, Callback<ShardOffsets>)>& ask,
                        Callback<ShardOffsets> done) {
  const auto merged = std::make_shared<ShardOffsets>();
  const Join all([merged, done = std::move(done)]() mutable { done(std::move(*merged)); });
  for (const auto& shard : shards_) {
    Callback<ShardOffsets> merge = [merged, finished = all.branch()](ShardOffsets part) mutable {
      if (!part) {
        *merged = std::move(part);
      } else if (*merged) {
        (*merged)->merge(*part);
      }
      finished();
    };
    shard->loop().post(
        [ask, &shard = *shard, &home = machine_.control, merge = std::move(merge)]() mutable {
          ask(shard, [&home, merge = std::move(merge)](ShardOffsets part) mutable {
            home.post([merge = std::move(merge), part = std::move(part)]() mutable {
              merge(std::move(part));
            });
          });
        });
  }
  all.seal();
}

Result<> BrokerNode::start(BrokerDescription self, std::vector<Endpoint> controllers) {
  const auto logs = std::make_shared<const std::vector<LogLocation>>(
      TRY(directories_.find_logs(machine_.logger)));
  for (const auto& [path, reason] : directories_.failures()) TRY(take_offline(path, reason));
  fence_.load(settings_.log_directories, directories_, *logs);
  const auto marks = std::make_shared<const PartitionOffsets>(
      load_high_watermarks(machine_.disk, settings_.log_directories));
  gather([logs, marks](Shard& shard,
                       Callback<ShardOffsets> answer) { answer(shard.open_logs(*logs, *marks)); },
         [this, self = std::move(self),
          controllers = std::move(controllers)](const ShardOffsets& log_ends) {
           if (!log_ends) return on_failure(log_ends.error());
           ControllerLinkHandler& handler = *this;
           link_.emplace(ControllerLink::Setup{
               machine_.control, machine_.logger, settings_, directories_, handler, controllers,
               self, directories_.clean_stop_epoch(*log_ends),
               first_controller_epoch_of(fence_.newest()), security_.to_controllers()});
           watch_.emplace(machine_.control, machine_.logger, settings_, all_shards(),
                          [&link = *link_](BrokerVitals vitals) {
                            link.set_vitals(vitals.stalled_for,
                                            std::move(vitals.unreachable_leaders));
                          });
         });
  return {};
}

void BrokerNode::accept(const ListenerSettings& listener, std::unique_ptr<Socket> socket) {
  const std::size_t index = next_server_++ % servers_.size();
  auto seat = seats_.take(*socket, machine_.control.now());
  shards_[index]->loop().post([&server = *servers_[index], &listener, socket = std::move(socket),
                               seat = std::move(seat)]() mutable {
    server.accept(listener, std::move(socket), std::move(seat));
  });
}

void BrokerNode::on_image(const ImageUpdate& update) {
  if (const Result<> admitted = fence_.admit(update.image, settings_.id); !admitted)
    return on_failure(admitted.error());
  gather(
      [update](Shard& shard, Callback<ShardOffsets> answer) {
        shard.apply(update);
        answer({});
      },
      [this, index = update.image.index()](const ShardOffsets& /*none*/) {
        if (link_) link_->acknowledge(index);
      });
  if (directories_.lags_behind(update.image.cluster().format_level))
    raise_format_.arm_within(format_retry_interval);
  if (!update.image.is_active(settings_.id) || std::exchange(serving_, true)) return;
  for (const auto& server : servers_)
    server->loop().post([&server = *server] { server.begin_serving(); });
  const BrokerRecord& self = *update.image.find_broker(settings_.id);
  machine_.logger.info("broker {} of cluster {} is serving at {}", settings_.id,
                       update.image.cluster().id, peer_endpoint_of(self).to_string());
}

void BrokerNode::raise_format_level() {
  const ClusterRecord cluster = image()->cluster();
  if (!directories_.join(cluster.id, cluster.format_level) ||
      directories_.lags_behind(cluster.format_level))
    raise_format_.arm(format_retry_interval);
}

void BrokerNode::on_controller(bool reachable) {
  for (const auto& shard : shards_)
    shard->loop().post([&shard = *shard, reachable] { shard.set_has_controller(reachable); });
  if (!on_stopped_ || flushing_) return;
  stop_regardless_.arm_at(
      reachable ? stop_deadline_
                : std::min(stop_deadline_, machine_.control.now() + stop_without_controller));
}

void BrokerNode::send_to_controller(Reports reports) {
  machine_.control.post([this, reports = std::move(reports)]() mutable {
    if (link_) link_->report(std::move(reports));
  });
}

void BrokerNode::fail_directory(const std::string& path, const Error& reason) {
  machine_.control.post([this, path, reason] {
    if (directories_.failures().contains(path)) return;
    directories_.note_failure(path, reason);
    if (const Result<> survived = take_offline(path, reason); !survived)
      on_failure(survived.error());
  });
}

Result<> BrokerNode::take_offline(const std::string& path, const Error& reason) {
  const bool was_the_last = std::ranges::all_of(
      settings_.log_directories,
      [&](const std::string& other) { return directories_.failures().contains(other); });
  if (was_the_last || (settings_.is_controller && path == settings_.metadata_directory))
    return failure("the data directory {} has failed: {}", path, reason.message);
  reached(Mark::directory_failed);
  machine_.logger.error(
      "the data directory {} has failed, and its replicas are offline until a restart: {}", path,
      reason.message);
  for (const auto& shard : shards_)
    shard->loop().post([&shard = *shard, path] { shard.on_directory_failed(path); });
  return {};
}

void BrokerNode::post_to_shard(std::size_t index, Callback<Shard*> task) {
  Shard& shard = *shards_[index];
  shard.loop().post([&shard, task = std::move(task)]() mutable { task(&shard); });
}

void BrokerNode::note_contact(NodeId broker, bool lost) {
  for (const auto& shard : shards_) {
    shard->loop().post([&shard = *shard, broker, lost] { shard.note_contact(broker, lost); });
  }
}

void BrokerNode::send(const ApiInfo& api, Bytes body, Duration timeout,
                      Callback<std::optional<Bytes>> done) {
  machine_.control.post(
      [this, &api, body = std::move(body), timeout, done = std::move(done)]() mutable {
        if (link_) link_->call(api, std::move(body), timeout, std::move(done));
      });
}

void BrokerNode::stop(Task done) {
  // Nothing has been written, so what the last stop recorded still holds.
  if (!link_ || !link_->epoch()) return done();
  on_stopped_ = std::move(done);
  if (!settings_.layers().flag("controlled.shutdown.enable")) return on_may_stop();
  stop_deadline_ = machine_.control.now() + longest_wait_for_consent;
  stop_regardless_.arm(link_->has_controller() ? longest_wait_for_consent
                                               : stop_without_controller);
  link_->ask_to_stop();
}

void BrokerNode::on_may_stop() {
  if (!on_stopped_ || std::exchange(flushing_, true)) return;
  stop_regardless_.cancel();
  stop_unflushed_.arm(longest_wait_for_disks);
  const BrokerEpoch epoch = image()->find_broker(settings_.id)->epoch;
  gather([](Shard& shard, Callback<ShardOffsets> answer) { shard.stop(std::move(answer)); },
         [this, epoch](const ShardOffsets& log_ends) {
           // A failure here loses nothing. It only keeps this broker from leading until it has
           // caught up.
           if (const Result<> recorded = log_ends ? directories_.record_clean_stop(epoch, *log_ends)
                                                  : std::unexpected(log_ends.error());
               !recorded) {
             machine_.logger.warn("the next start will count as unclean: {}",
                                  recorded.error().message);
           }
           on_stopped_();
         });
}

}  // namespace paceline
