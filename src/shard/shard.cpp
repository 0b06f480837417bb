#include "shard/shard.h"

#include "base/ranges.h"
#include "metadata/shard_of.h"

namespace paceline {

Shard::Shard(const ShardContext::Setup& setup)
    : context_(setup),
      retry_creation_(setup.loop,
                      [this] {
                        for (const PartitionId id : std::exchange(uncreated_, {}))
                          apply_partition(id);
                      }),
      watches_(replicas_),
      queries_(context_, replicas_) {}

bool Shard::owns(std::string_view topic, std::int32_t index) const {
  return shard_of(topic, index, context_.count) == context_.index;
}

Result<PartitionOffsets> Shard::open_logs(const std::vector<LogLocation>& logs,
                                          const PartitionOffsets& high_watermarks) {
  // Until the metadata says better, these only shape indexes.
  const auto settings =
      std::make_shared<const TopicSettings>(TopicSettings::from(context_.settings.layers()));
  for (const LogLocation& location : logs) {
    if (!owns(location.topic, location.id.index)) continue;
    auto log = TRY(Log::open(context_.files, location, settings, loop().wall_time()));
    for (const std::string& repair : log->take_repairs())
      context_.logger.warn("{}: {}", location.directory(), repair);
    const Offset* mark = find_in(high_watermarks, location.id);
    replicas_[location.id] = std::make_unique<Replica>(context_, flushes_, std::move(log),
                                                       mark != nullptr ? *mark : Offset{0});
  }
  return log_ends();
}

PartitionOffsets Shard::log_ends() const {
  PartitionOffsets ends;
  for (const auto& [id, replica] : replicas_) ends[id] = replica->log().end();
  return ends;
}

void Shard::apply(const ImageUpdate& update) {
  context_.image = update.image;
  if (stopped_) return;
  if (!housekeeping_) housekeeping_.emplace(context_, replicas_);
  const MetadataDelta* delta = update.delta.get();

  if (delta == nullptr || !delta->removed_topics.empty()) remove_unassigned();
  apply_settings(update);
  if (delta == nullptr) {
    image().for_each_partition([&](const PartitionRecord& record) { apply_partition(record.id); });
  } else {
    for (const PartitionRecord& record : delta->partitions) apply_partition(record.id);
    if (!delta->brokers.empty()) {
      for (const auto& [id, replica] : replicas_) {
        if (Leadership* leadership = replica->leadership()) leadership->on_brokers_changed();
      }
    }
  }
  std::erase_if(fetchers_, [](const auto& entry) { return entry.second.is_idle(); });
}

void Shard::remove_unassigned() {
  std::erase_if(replicas_, [&](const auto& entry) {
    const PartitionRecord* record = image().find_partition(entry.first);
    if (record != nullptr && contains(record->replicas, context_.self)) return false;
    remove(*entry.second);
    return true;
  });
  std::erase_if(topic_settings_,
                [&](const auto& entry) { return image().find_topic(entry.first) == nullptr; });
}

void Shard::remove(Replica& replica) {
  replica.resign();
  const auto retired = retire_log(context_.disk, replica.log().location());
  if (!retired) return context_.complain(replica.name(), retired.error());
  loop().compute([&disk = context_.disk, path = *retired] { return disk.remove(path); },
                 [&logger = context_.logger](const Result<>& removed) {
                   if (!removed) logger.warn("{}", removed.error().message);
                 });
}

Log::Settings Shard::settings_of(const Topic& topic) {
  Log::Settings& settings = topic_settings_[topic.id];
  if (!settings) {
    settings = std::make_shared<const TopicSettings>(
        TopicSettings::from(image().topic_layers(topic, &context_.settings.file.effective)));
  }
  return settings;
}

void Shard::apply_settings(const ImageUpdate& update) {
  const auto refresh = [&](const Topic& topic) {
    topic_settings_.erase(topic.id);
    for (auto entry = replicas_.lower_bound({topic.id, 0});
         entry != replicas_.end() && entry->first.topic == topic.id; ++entry) {
      entry->second->apply(settings_of(topic));
    }
  };
  // The cluster's record also changes with each lease of producer ids.
  const std::pair defaults{image().cluster().settings, image().cluster().agreed_settings};
  const bool defaults_changed = std::exchange(cluster_defaults_, defaults) != defaults;
  if (!update.delta || defaults_changed) return image().for_each_topic(refresh);
  for (const TopicRecord& record : update.delta->topics) refresh(*image().find_topic(record.id));
}

void Shard::apply_partition(PartitionId id) {
  const PartitionRecord* record = image().find_partition(id);
  if (record == nullptr || !contains(record->replicas, context_.self)) return;
  const Topic& topic = *image().find_topic(id.topic);
  if (!owns(topic.name, id.index)) return;
  Replica* replica = find_replica(replicas_, id);
  if (replica == nullptr) replica = create(topic, id);
  if (replica == nullptr || !replica->apply(*record)) return;

  if (record->leader == context_.self) {
    for (const auto& [follower, feeder] : feeders_) feeder->on_role(id);
  } else if (record->leader) {
    follow(*replica, topic, *record->leader);
  }
}

Replica* Shard::create(const Topic& topic, PartitionId id) {
  const auto& roots = context_.settings.log_directories;
  const LogLocation location{
      roots[(id.topic.low + static_cast<std::size_t>(id.index)) % roots.size()], topic.name, id};
  auto log = Log::create(context_.files, location, settings_of(topic), loop().wall_time());
  if (!log) {
    context_.complain(image().name_of(id), log.error());
    uncreated_.insert(id);
    retry_creation_.arm_within(1s);
    return nullptr;
  }
  return (replicas_[id] = std::make_unique<Replica>(context_, flushes_, std::move(*log), Offset{0}))
      .get();
}

void Shard::follow(Replica& replica, const Topic& topic, NodeId leader) {
  const BrokerRecord& broker = *image().find_broker(leader);
  const auto shard_count = static_cast<std::size_t>(broker.description.shard_count);
  const Fetcher::Source source{leader, broker.epoch,
                               shard_of(topic.name, replica.id().index, shard_count)};
  fetchers_.try_emplace(source, context_, source, stream_serial_).first->second.follow(replica);
}

void Shard::note_contact(NodeId broker, bool lost) {
  if (lost) {
    contact_lost_[broker] = loop().now();
  } else {
    contact_lost_.erase(broker);
  }
}

bool Shard::expects_failover() const {
  // Long enough to elect a controller as well.
  constexpr Duration longest_failover = 500ms;
  return std::ranges::any_of(contact_lost_, [&](const auto& entry) {
    return loop().now() - entry.second < longest_failover && image().is_active(entry.first);
  });
}

void Shard::append(PartitionId partition, Append request, Callback<AppendResult> done) {
  const auto leader = queries_.find_leader({partition});
  if (!leader) return done(std::unexpected(BatchRefusal{{leader.error()}}));
  (*leader)->leadership()->append(std::move(request), std::move(done));
}

void Shard::accept_follower(const Hello& hello, std::unique_ptr<Socket> socket) {
  const BrokerRecord* broker = image().find_broker(hello.node);
  // A follower whose registration we have not seen yet tries again in a moment.
  if (stopped_ || broker == nullptr || hello.node == context_.self ||
      hello.broker_epoch != broker->epoch || hello.shard < 0 ||
      hello.shard >= broker->description.shard_count) {
    return;
  }
  // One process of a follower, through one stream, speaks for each of its replicas.
  const std::pair key{hello.node, hello.shard};
  const auto* current = find_in(feeders_, key);
  if (current != nullptr && (*current)->hello().broker_epoch == hello.broker_epoch &&
      (*current)->hello().serial > hello.serial)
    return;
  std::erase_if(feeders_, [&](const auto& entry) {
    const Hello& other = entry.second->hello();
    const bool is_replaced = entry.first == key ||
                             (other.node == hello.node && other.broker_epoch != hello.broker_epoch);
    if (is_replaced) entry.second->detach_all();
    return is_replaced;
  });
  feeders_[key] = std::make_unique<Feeder>(context_, replicas_, hello, std::move(socket),
                                           [this, key] { feeders_.erase(key); });
}

void Shard::stop(Callback<PartitionOffsets> done) {
  stopped_ = true;
  retry_creation_.cancel();
  for (const auto& [id, replica] : replicas_) replica->resign();
  feeders_.clear();
  fetchers_.clear();
  const Join all([this, done = std::move(done)]() mutable { done(log_ends()); });
  if (housekeeping_) housekeeping_->finish(all.branch());
  for (const auto& [id, replica] : replicas_) replica->keeper().flush_all(all.branch());
  all.seal();
}

}  // namespace paceline
