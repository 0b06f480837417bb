#include "controller/placement.h"

#include <map>

namespace paceline {
namespace {

struct Candidate {
  NodeId id;
  std::size_t rack;
};

struct Candidates {
  std::vector<Candidate> active;  // Racks alternate.
  std::vector<Candidate> fenced;  // Or drained. They come last.
  std::size_t rack_count = 0;
};

Candidates gather(const Image& image) {
  std::map<std::optional<std::string>, std::vector<const BrokerRecord*>> racks;
  bool can_spare_drained = false;
  image.for_each_broker([&](const BrokerRecord& broker) {
    const NodeId id = broker.description.id;
    if (!image.is_retiring(id)) racks[broker.description.rack].push_back(&broker);
    can_spare_drained |= image.is_active(id) && !image.is_drained(id);
  });
  Candidates candidates;
  std::multimap<std::size_t, Candidate> by_place_in_rack;
  for (const auto& [name, brokers] : racks) {
    const std::size_t rack = candidates.rack_count++;
    std::size_t place = 0;
    for (const BrokerRecord* broker : brokers) {
      const Candidate candidate{broker->description.id, rack};
      if (broker->state == BrokerState::active &&
          !(can_spare_drained && image.is_drained(candidate.id))) {
        by_place_in_rack.emplace(place++, candidate);
      } else {
        candidates.fenced.push_back(candidate);
      }
    }
  }
  for (const auto& [place, candidate] : by_place_in_rack) candidates.active.push_back(candidate);
  return candidates;
}

std::vector<NodeId> place_one(const Candidates& candidates, std::size_t turn,
                              std::size_t replication_factor,
                              std::map<NodeId, std::size_t>& followed) {
  const std::vector<Candidate>& ring = candidates.active;
  const Candidate leader = ring[turn % ring.size()];
  std::vector<Candidate> others;
  const std::size_t lap = turn / ring.size();
  for (std::size_t i = 0; i + 1 < ring.size(); ++i) {
    others.push_back(ring[(turn + 1 + ((lap + i) % (ring.size() - 1))) % ring.size()]);
  }
  others.insert(others.end(), candidates.fenced.begin(), candidates.fenced.end());

  std::vector<NodeId> replicas{leader.id};
  std::vector<std::size_t> rack_uses(candidates.rack_count);
  ++rack_uses[leader.rack];
  while (replicas.size() < replication_factor) {
    auto next = std::ranges::min_element(
        others, {}, [&](const Candidate& other) { return rack_uses[other.rack]; });
    if (candidates.rack_count > 1) {
      // Skipping racks breaks the ring's own evenness, so within the rack take the least used.
      const auto is_fenced = [&](const Candidate& other) {
        return std::ranges::count(candidates.fenced, other.id, &Candidate::id) > 0;
      };
      next = std::ranges::min_element(others, {}, [&, rack = next->rack](const Candidate& other) {
        return std::tuple{other.rack != rack, is_fenced(other), followed[other.id]};
      });
    }
    ++rack_uses[next->rack];
    ++followed[next->id];
    replicas.push_back(next->id);
    others.erase(next);
  }
  return replicas;
}

}  // namespace

Refusable<Placement> place_replicas(const Image& image, std::size_t partition_count,
                                    std::size_t replication_factor) {
  if (replication_factor > image.broker_count()) {
    return refuse(ErrorCode::invalid_replication_factor,
                  "The replication factor {} is larger than the number of registered brokers, {}.",
                  replication_factor, image.broker_count());
  }
  const Candidates candidates = gather(image);
  if (const std::size_t staying = candidates.active.size() + candidates.fenced.size();
      replication_factor > staying) {
    return refuse(ErrorCode::invalid_replication_factor,
                  "The replication factor {} is larger than the number of brokers that are not "
                  "being decommissioned, {}.",
                  replication_factor, staying);
  }
  if (candidates.active.empty()) {
    return refuse(ErrorCode::invalid_replication_factor,
                  "Every broker is fenced or shutting down.");
  }
  Placement placement;
  std::map<NodeId, std::size_t> followed;
  for (std::size_t i = 0; i < partition_count; ++i) {
    placement.push_back(
        place_one(candidates, image.partition_count() + i, replication_factor, followed));
  }
  return placement;
}

Refusable<> check_replicas(const Image& image, const std::vector<NodeId>& replicas) {
  constexpr ErrorCode code = ErrorCode::invalid_replica_assignment;
  if (replicas.empty()) return refuse(code, "A partition's list of replicas is empty.");
  for (const NodeId id : replicas) {
    if (image.find_broker(id) == nullptr) return refuse(code, "Broker {} is not registered.", id);
    if (image.is_retiring(id)) return refuse(code, "Broker {} is being decommissioned.", id);
    if (std::ranges::count(replicas, id) > 1)
      return refuse(code, "Broker {} is listed twice for one partition.", id);
  }
  return {};
}

Refusable<> check_placement(const Image& image, const Placement& placement,
                            std::size_t replication_factor) {
  constexpr ErrorCode code = ErrorCode::invalid_replica_assignment;
  for (const std::vector<NodeId>& replicas : placement) {
    TRY(check_replicas(image, replicas));
    if (replicas.size() != replication_factor) {
      return refuse(code, "A partition has {} replicas where the others have {}.", replicas.size(),
                    replication_factor);
    }
    if (std::ranges::none_of(replicas, [&](NodeId id) { return image.is_active(id); })) {
      return refuse(code, "All of a partition's replicas are fenced or shutting down.");
    }
  }
  return {};
}

}  // namespace paceline
