#include "controller/balancing.h"

#include <numeric>
#include <set>

#include <ranges>
#include "base/bytes.h"
#include "base/ranges.h"

namespace paceline {
namespace {

// Brokers whose loads differ by less than this share of the mean are even enough.
constexpr std::int64_t tolerance_percent = 5;

// Looking at every replica for every move would take quadratic time.
constexpr std::size_t most_compared_for_one_move = 256;

class Balancer {
 public:
  Balancer(const Image& image, const PartitionSizes& sizes,
           const std::function<bool(const PartitionRecord&)>& may_move,
           std::optional<NodeId> leaving);

  Refusable<> evacuate_and_grow(std::size_t least_replication_factor);
  void spread_over_racks();
  void even_out_loads();
  void even_out_leaders();
  std::vector<PlannedMove> moves() const;

 private:
  struct Piece;

  struct Holder {
    NodeId id;
    std::size_t rack = 0;
    bool leaves = false;
    bool takes_more = false;
    std::int64_t load = 0;
    std::int64_t leaders = 0;
    std::vector<std::int64_t> replicas_by_topic;
    std::vector<std::int64_t> leaders_by_topic;
    std::vector<Piece*> pieces;  // That may move.
    std::size_t next_to_compare = 0;
  };

  struct Piece {
    const PartitionRecord* record;
    std::size_t topic;
    std::int64_t bytes;
    std::int64_t weight;
    std::vector<Holder*> holders;
    bool has_moved = false;

    std::ptrdiff_t others_in_rack_of(const Holder& holder, const Holder* going) const {
      return std::ranges::count_if(holders, [&](const Holder* other) {
        return other != going && other->rack == holder.rack;
      });
    }
  };

  static void count(const Piece& piece, int sign);
  static void replace(Piece& piece, Holder* from, Holder& to);
  Holder* best_home(const Piece& piece, const Holder* from) const;
  static Piece* best_piece(Holder& from, const Holder& to);
  bool move_one(std::set<std::pair<NodeId, NodeId>>& fruitless, std::int64_t tolerance);

  const Image& image_;
  std::map<NodeId, Holder> holders_;
  std::vector<Holder*> takers_;
  std::vector<Piece> pieces_;  // That may move, the heaviest first.
};

Balancer::Balancer(const Image& image, const PartitionSizes& sizes,
                   const std::function<bool(const PartitionRecord&)>& may_move,
                   std::optional<NodeId> leaving)
    : image_(image) {
  std::map<Uuid, std::size_t> topics;
  image.for_each_topic([&](const Topic& topic) { topics.emplace(topic.id, topics.size()); });
  std::map<std::optional<std::string>, std::size_t> racks;
  image.for_each_broker([&](const BrokerRecord& broker) {
    const NodeId id = broker.description.id;
    Holder& holder =
        holders_[id] = {.id = id,
                        .rack = racks.emplace(broker.description.rack, racks.size()).first->second,
                        .leaves = id == leaving || image.is_retiring(id),
                        .takes_more = id != leaving && image.is_active(id) && !image.is_drained(id),
                        .replicas_by_topic = std::vector<std::int64_t>(topics.size()),
                        .leaders_by_topic = std::vector<std::int64_t>(topics.size())};
    if (holder.takes_more) takers_.push_back(&holder);
  });

  // A partition that is empty today will not stay so.
  std::int64_t total = 0;
  for (const auto& [id, bytes] : sizes) total += bytes;
  const auto partitions = static_cast<std::int64_t>(image.partition_count());
  const auto base_weight =
      std::max<std::int64_t>(mib, total / 4 / std::max<std::int64_t>(partitions, 1));

  image.for_each_partition([&](const PartitionRecord& record) {
    const std::int64_t* size = find_in(sizes, record.id);
    const std::int64_t bytes = size != nullptr ? *size : 0;
    Piece piece{&record, topics.at(record.id.topic), bytes, bytes + base_weight};
    for (const NodeId id : without(record.replicas, record.removing))
      piece.holders.push_back(&holders_.at(id));
    count(piece, 1);
    if (may_move(record)) pieces_.push_back(std::move(piece));
  });
  std::ranges::stable_sort(pieces_, std::greater{}, &Piece::weight);
  for (Piece& piece : pieces_) {
    for (Holder* holder : piece.holders) holder->pieces.push_back(&piece);
  }
}

void Balancer::count(const Piece& piece, int sign) {
  for (Holder* holder : piece.holders) {
    holder->load += sign * piece.weight;
    holder->replicas_by_topic[piece.topic] += sign;
  }
  piece.holders.front()->leaders += sign;
  piece.holders.front()->leaders_by_topic[piece.topic] += sign;
}

// Without `from`, it adds a replica.
void Balancer::replace(Piece& piece, Holder* from, Holder& to) {
  count(piece, -1);
  if (from != nullptr) {
    std::ranges::replace(piece.holders, from, &to);
    std::erase(from->pieces, &piece);
  } else {
    piece.holders.push_back(&to);
  }
  to.pieces.push_back(&piece);
  piece.has_moved = true;
  count(piece, 1);
}

Balancer::Holder* Balancer::best_home(const Piece& piece, const Holder* from) const {
  const std::vector<Holder*> free = without(takers_, piece.holders);
  if (free.empty()) return nullptr;
  return std::ranges::min(free, {}, [&](const Holder* holder) {
    return std::pair{piece.others_in_rack_of(*holder, from), holder->load};
  });
}

Refusable<> Balancer::evacuate_and_grow(std::size_t least_replication_factor) {
  for (Piece& piece : pieces_) {
    const std::string name = image_.name_of(piece.record->id);
    if (is_being_reassigned(*piece.record))
      return refuse(ErrorCode::reassignment_in_progress,
                    "{} is being reassigned; wait for that, or cancel it", name);
    const std::size_t needed = std::max(piece.holders.size(), least_replication_factor);
    for (std::size_t place = 0; place < needed; ++place) {
      Holder* from = place < piece.holders.size() ? piece.holders[place] : nullptr;
      if (from != nullptr && !from->leaves) continue;
      Holder* to = best_home(piece, from);
      if (to == nullptr)
        return refuse(
            ErrorCode::invalid_replication_factor,
            "{} needs {} brokers, and no other is active and not drained; add a broker first", name,
            needed);
      replace(piece, from, *to);
    }
  }
  return {};
}

void Balancer::spread_over_racks() {
  for (Piece& piece : pieces_) {
    for (;;) {
      Holder* from = std::ranges::max(piece.holders, {}, [&](const Holder* holder) {
        return std::pair{piece.others_in_rack_of(*holder, holder), holder->load};
      });
      Holder* to = best_home(piece, from);
      if (to == nullptr ||
          piece.others_in_rack_of(*to, from) >= piece.others_in_rack_of(*from, from))
        break;
      replace(piece, from, *to);
    }
  }
}

// It prefers the topic that is spread worst, since one topic's partitions tend to be equally busy.
Balancer::Piece* Balancer::best_piece(Holder& from, const Holder& to) {
  const std::int64_t gap = from.load - to.load;
  std::vector<Piece*> fitting;
  for (std::size_t left = from.pieces.size();
       left > 0 && fitting.size() < most_compared_for_one_move; --left) {
    Piece* piece = from.pieces[from.next_to_compare++ % from.pieces.size()];
    // A heavier one would do little more than swap the two brokers' places.
    if (4 * piece->weight <= 3 * gap && !contains(piece->holders, &to) &&
        piece->others_in_rack_of(to, &from) <= piece->others_in_rack_of(from, &from))
      fitting.push_back(piece);
  }
  if (fitting.empty()) return nullptr;
  return std::ranges::max(fitting, {}, [&](const Piece* piece) {
    const std::int64_t surplus =
        from.replicas_by_topic[piece->topic] - to.replicas_by_topic[piece->topic];
    return std::tuple{surplus > 1,
                      -std::abs(gap - (2 * piece->weight)) / std::max<std::int64_t>(gap / 16, 1),
                      surplus};
  });
}

bool Balancer::move_one(std::set<std::pair<NodeId, NodeId>>& fruitless, std::int64_t tolerance) {
  std::ranges::stable_sort(takers_, {}, &Holder::load);
  for (Holder* from : takers_ | std::views::reverse) {
    for (Holder* to : takers_) {
      if (from->load - to->load <= tolerance) break;
      if (fruitless.contains({from->id, to->id})) continue;
      if (Piece* piece = best_piece(*from, *to)) {
        replace(*piece, from, *to);
        return true;
      }
      fruitless.insert({from->id, to->id});
    }
  }
  return false;
}

// Each move lowers the sum of the squared loads, so this ends.
void Balancer::even_out_loads() {
  if (takers_.empty()) return;
  std::int64_t total = 0;
  for (const Holder* holder : takers_) total += holder->load;
  const std::int64_t tolerance = total / std::ssize(takers_) * tolerance_percent / 100;
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    std::set<std::pair<NodeId, NodeId>> fruitless;
    while (move_one(fruitless, tolerance)) has_moved = true;
  }
}

// Each change evens out a topic's leaders, or all leaders without harm to the topic's, so this
// ends.
void Balancer::even_out_leaders() {
  const auto improve = [](Piece& piece) {
    const auto burden = [&](const Holder* holder) {
      return std::tuple{!holder->takes_more, holder->leaders_by_topic[piece.topic],
                        holder->leaders};
    };
    const Holder& leader = *piece.holders.front();
    const auto heir = std::ranges::min_element(piece.holders, {}, burden);
    if (!leader.takes_more ||
        burden(*heir) >=
            std::tuple{false, leader.leaders_by_topic[piece.topic] - 1, leader.leaders - 1})
      return false;
    count(piece, -1);
    std::rotate(piece.holders.begin(), heir, heir + 1);
    count(piece, 1);
    return true;
  };
  // Those that move anyway go first, so that fewer partitions are disturbed.
  for (const bool only_moved : {true, false}) {
    for (bool has_changed = true; std::exchange(has_changed, false);) {
      for (Piece& piece : pieces_)
        has_changed |= (piece.has_moved || !only_moved) && improve(piece);
    }
  }
}

std::vector<PlannedMove> Balancer::moves() const {
  std::vector<PlannedMove> moves;
  for (const Piece& piece : pieces_) {
    PlannedMove move{piece.record->id, piece.record->replicas};
    for (const Holder* holder : piece.holders) move.to.push_back(holder->id);
    move.bytes = piece.bytes * std::ssize(without(move.to, move.from));
    if (move.to != move.from) moves.push_back(std::move(move));
  }
  return moves;
}

}  // namespace

Refusable<std::vector<PlannedMove>> plan_rebalance(const Image& image, const PartitionSizes& sizes,
                                                   const RebalanceScope& scope) {
  const auto is_in_scope = [&](const PartitionRecord& record) {
    return !scope.topic || record.id.topic == *scope.topic;
  };
  Balancer balancer(image, sizes, is_in_scope, std::nullopt);
  TRY(balancer.evacuate_and_grow(scope.least_replication_factor));
  balancer.spread_over_racks();
  balancer.even_out_loads();
  balancer.even_out_leaders();
  return balancer.moves();
}

Refusable<std::vector<PlannedMove>> plan_decommission(const Image& image,
                                                      const PartitionSizes& sizes, NodeId broker) {
  if (image.find_broker(broker) == nullptr)
    return refuse(ErrorCode::broker_id_not_registered, "broker {} is not registered", broker);
  const auto is_on_broker = [&](const PartitionRecord& record) {
    return contains(record.replicas, broker);
  };
  Balancer balancer(image, sizes, is_on_broker, broker);
  TRY(balancer.evacuate_and_grow(0));
  balancer.even_out_leaders();
  return balancer.moves();
}

}  // namespace paceline
