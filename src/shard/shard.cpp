#include "shard/shard.h"

#include "base/ranges.h"
#include "metadata/replica_condition.h"
#include "metadata/shard_of.h"
#include "protocol/internal_topics.h"

namespace paceline {

Shard::Shard(const ShardContext::Setup& setup)
    : context_(setup),
      store_(context_, [this](PartitionId id) { apply_partition(id); }),
      replicas_(store_.table()),
      watches_(replicas_),
      repairs_(context_, replicas_),
      group_coordinators_(context_, setup.random_seed),
      queries_(context_, replicas_),
      transaction_links_(context_),
      transaction_gate_(context_, replicas_, transaction_links_),
      transaction_coordinators_(context_, transaction_links_),
      transaction_server_(
          {context_, queries_, transaction_gate_, group_coordinators_, transaction_coordinators_}),
      inspector_(context_, replicas_) {}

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
    const Offset* mark = find_in(high_watermarks, location.id);
    TRY(store_.recover(location, settings, mark != nullptr ? *mark : Offset{0}));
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
  const bool is_first = !housekeeping_;
  if (is_first) {
    housekeeping_.emplace(context_, replicas_);
    store_.begin_upkeep();
  }
  const MetadataDelta* delta = update.delta.get();

  if (delta == nullptr || !delta->removed_topics.empty()) {
    store_.remove_unassigned();
    weak_writes_.forget_deleted_topics(image());
    std::erase_if(topic_settings_,
                  [&](const auto& entry) { return image().find_topic(entry.first) == nullptr; });
  } else {
    // A decommission takes replicas away a few at a time, and must not pay for the rest each time.
    for (const PartitionRecord& record : delta->partitions) store_.remove_if_unassigned(record.id);
  }
  apply_settings(update);
  if (delta == nullptr) {
    const bool may_be_hidden =
        is_first && std::ranges::any_of(context_.directories, &LogDirectory::has_failed);
    image().for_each_partition(
        [&](const PartitionRecord& record) { apply_partition(record.id, may_be_hidden); });
  } else {
    for (const PartitionRecord& record : delta->partitions) apply_partition(record.id);
    if (!delta->brokers.empty()) {
      for (const auto& [id, replica] : replicas_) {
        if (Leadership* leadership = replica->leadership()) leadership->on_brokers_changed();
      }
    }
  }
  context_.throttles = Throttles(image(), context_.self);
  group_coordinators_.on_metadata(update);
  if (delta == nullptr || !delta->brokers.empty()) transaction_links_.on_brokers_changed();
  std::erase_if(fetchers_, [](const auto& entry) { return entry.second.is_idle(); });
}

ShardVitals Shard::pulse() {
  context_.attentive.pulse();
  ShardVitals vitals;
  for (const LogDirectory& directory : context_.directories) {
    if (directory.has_failed) continue;
    vitals.disk_stalled_for = std::max(
        {vitals.disk_stalled_for, directory.flushes.stalled_for(), directory.reads.stalled_for()});
  }
  for (auto& [source, fetcher] : fetchers_) {
    fetcher.on_pulse();
    if (fetcher.has_lost_its_leader()) vitals.unreachable_leaders.push_back(source.broker);
  }
  return vitals;
}

Log::Settings Shard::settings_of(const Topic& topic) {
  Log::Settings& settings = topic_settings_[topic.id];
  if (!settings) {
    settings = std::make_shared<const TopicSettings>(
        TopicSettings::from(image().topic_layers(topic, live_settings())));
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
  const ClusterRecord& cluster = image().cluster();
  const ClusterRecord defaults{.settings = cluster.settings,
                               .agreed_settings = cluster.agreed_settings,
                               .broker_settings = cluster.broker_settings};
  const bool defaults_changed = std::exchange(cluster_defaults_, defaults) != defaults;
  if (defaults_changed) store_.on_settings_changed();
  if (!update.delta || defaults_changed) return image().for_each_topic(refresh);
  for (const TopicRecord& record : update.delta->topics) refresh(*image().find_topic(record.id));
}

void Shard::apply_partition(PartitionId id, bool may_be_hidden) {
  const PartitionRecord* record = image().find_partition(id);
  if (stopped_ || record == nullptr || !contains(record->replicas, context_.self)) return;
  const Topic& topic = *image().find_topic(id.topic);
  if (!owns(topic.name, id.index)) return;
  Replica* replica = store_.find_or_open(*record, topic, settings_of(topic), may_be_hidden);
  const ReplicaCondition recorded = condition_of(*record, context_.self);
  const ReplicaCondition actual =
      replica != nullptr ? replica->condition() : ReplicaCondition::offline;
  if (actual != recorded) context_.report(ConditionReport{id, actual});
  if (replica == nullptr) return;
  // It takes no role yet: the store relies on a record that shows it offline being the last word.
  if (recorded == ReplicaCondition::offline) return replica->resign();
  if (record->leader == context_.self &&
      replica->log().epochs().last_epoch() > record->leader_epoch) {
    return store_.close_now(*replica,
                            {"its log holds a leader epoch that the controller has not reached"});
  }
  if (record->leader == context_.self && replica->leader_epoch() != record->leader_epoch) {
    if (const Result<> prepared = replica->prepare_to_lead(*record); !prepared)
      return store_.close_now(*replica, prepared.error());
  }
  if (!replica->apply(*record)) return;

  if (record->leader == context_.self) {
    for (const auto& [follower, feeder] : feeders_) feeder->on_role(id);
    if (topic.name == offsets_topic) group_coordinators_.begin(*replica);
    if (&topic == find_transactions_topic(image())) transaction_coordinators_.begin(*replica);
  } else if (record->leader) {
    follow(*replica, topic, *record->leader);
  }
}

void Shard::follow(Replica& replica, const Topic& topic, NodeId leader) {
  const BrokerRecord& broker = *image().find_broker(leader);
  const auto shard_count = static_cast<std::size_t>(broker.description.shard_count);
  const Fetcher::Source source{leader, broker.epoch,
                               shard_of(topic.name, replica.id().index, shard_count)};
  fetchers_.try_emplace(source, context_, store_, source, stream_serial_)
      .first->second.follow(replica);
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
  if (const BatchHeader& header = request.batch.header; RefusedStarts::is_start(header)) {
    done = [this, partition, header, done = std::move(done)](AppendResult result) mutable {
      if (result) {
        context_.refused_starts.note_accepted(partition, header);
      } else {
        context_.refused_starts.note_refused(partition, header, loop().now());
      }
      done(std::move(result));
    };
  }
  const auto leader = queries_.find_leader({partition});
  if (!leader) return done(std::unexpected(BatchRefusal{{leader.error()}}));
  if (!request.transaction)
    return (*leader)->leadership()->append(std::move(request), std::move(done));
  Enlistment enlistment = *request.transaction;
  transaction_gate_.admit_batch(**leader, std::move(enlistment),
                                [replica = *leader, request = std::move(request),
                                 done = std::move(done)](const Refusable<>& admitted) mutable {
                                  if (!admitted)
                                    return done(std::unexpected(BatchRefusal{admitted.error()}));
                                  replica->leadership()->append(std::move(request),
                                                                std::move(done));
                                });
}

void Shard::accept_peer(const Hello& hello, std::unique_ptr<Socket> socket) {
  const BrokerRecord* broker = image().find_broker(hello.node);
  // A peer whose registration we have not seen yet tries again in a moment.
  if (stopped_ || broker == nullptr || hello.node == context_.self ||
      hello.broker_epoch != broker->epoch || hello.shard < 0 ||
      hello.shard >= broker->description.shard_count) {
    return;
  }
  if (hello.purpose == PeerPurpose::repair) return repairs_.accept(hello, std::move(socket));
  if (hello.purpose == PeerPurpose::transactions)
    return transaction_server_.accept(hello, std::move(socket));
  accept_follower(hello, std::move(socket));
}

void Shard::accept_follower(const Hello& hello, std::unique_ptr<Socket> socket) {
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

void Shard::stop(Callback<Result<PartitionOffsets>> done) {
  stopped_ = true;
  store_.end_upkeep();
  for (const auto& [id, replica] : replicas_) replica->resign();
  feeders_.clear();
  fetchers_.clear();
  const Join all([this, done = std::move(done)]() mutable {
    if (store_.has_closed_logs()) return done(failure("some logs are offline"));
    done(log_ends());
  });
  if (housekeeping_) housekeeping_->finish(all.branch());
  for (const auto& [id, replica] : replicas_) replica->keeper().flush_all(all.branch());
  all.seal();
}

}  // namespace paceline
