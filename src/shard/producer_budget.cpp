#include "shard/producer_budget.h"

#include <numeric>

namespace paceline {
namespace {

// The highest limit for each that keeps their sum within `total`.
std::size_t fair_share(std::vector<std::size_t> sizes, std::size_t total) {
  std::ranges::sort(sizes);
  for (std::size_t i = 0; i < sizes.size(); ++i) {
    const std::size_t share = total / (sizes.size() - i);
    if (sizes[i] > share) return share;
    total -= sizes[i];
  }
  return SIZE_MAX;
}

}  // namespace

ProducerBudget::ProducerBudget(ShardContext& context, const ReplicaTable& replicas)
    : context_(context),
      replicas_(replicas),
      enforce_soon_(context.loop, [this] { enforce(); }),
      report_again_(context.loop, [this] { report(); }) {}

void ProducerBudget::note_added(std::size_t count) {
  at_most_ += count;
  if (at_most_ > context_.most_producers) enforce_soon_.request();
}

void ProducerBudget::note_opened(Replica& replica) {
  if (const std::uint64_t while_reading = replica.evict_producers_down_to(SIZE_MAX)) {
    evicted_ += while_reading;
    fullest_ = replica.name();
    if (!report_again_.armed()) report();
  }
  at_most_ += replica.log().producers().size();
  enforce();
}

void ProducerBudget::enforce() {
  const std::size_t limit = context_.most_producers;
  if (at_most_ <= limit) return;
  std::vector<std::size_t> sizes;
  sizes.reserve(replicas_.size());
  for (const auto& [id, replica] : replicas_) sizes.push_back(replica->log().producers().size());
  // With room to spare, so that this count is seldom needed. Each log keeps its latest producer.
  const bool is_over = std::reduce(sizes.begin(), sizes.end()) > limit - (limit / 16);
  const std::size_t share =
      is_over ? std::max<std::size_t>(fair_share(std::move(sizes), limit - (limit / 8)), 1)
              : SIZE_MAX;

  at_most_ = 0;
  std::uint64_t most_evicted = 0;
  for (const auto& [id, replica] : replicas_) {
    const std::uint64_t evicted = replica->evict_producers_down_to(share);
    at_most_ += replica->log().producers().size();
    evicted_ += evicted;
    if (evicted > most_evicted) fullest_ = replica->name();
    most_evicted = std::max(most_evicted, evicted);
  }
  if (!report_again_.armed()) report();
}

void ProducerBudget::report() {
  const std::uint64_t news = evicted_ - std::exchange(reported_, evicted_);
  if (news == 0) return;
  context_.logger.warn(
      "producer.state.max.bytes is used up: shard {} forgot {} idle producers ({} since the "
      "start), "
      "most of them in {}; a retry by one of them could be written twice",
      context_.index, news, evicted_, fullest_);
  report_again_.arm(10s);
}

}  // namespace paceline
