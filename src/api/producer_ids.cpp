#include "api/producer_ids.h"

#include "protocol/allocate_producer_ids.h"

namespace paceline {
namespace {

constexpr std::int32_t block_size = 1000;

}  // namespace

void ProducerIds::take(Callback<std::optional<ProducerId>> done) {
  waiting_.push_back(std::move(done));
  serve();
}

void ProducerIds::serve() {
  for (; !waiting_.empty(); waiting_.pop_back()) {
    if (next_ == end_) {
      if (!spare_block_) break;
      next_ = raw(*spare_block_);
      end_ = next_ + block_size;
      spare_block_.reset();
    }
    waiting_.back()(ProducerId{next_++});
  }
  lease_ahead();
}

void ProducerIds::lease_ahead() {
  if (spare_block_ || end_ - next_ > block_size / 2 || std::exchange(leasing_, true)) return;
  controller_.call(
      loop_, AllocateProducerIdsRequest{block_size}, 2s,
      lifetime_.guard([this](const std::optional<AllocateProducerIdsResponse>& response) {
        leasing_ = false;
        if (response) {
          spare_block_ = response->first;
          return serve();
        }
        for (auto& done : std::exchange(waiting_, {})) done(std::nullopt);
      }));
}

}  // namespace paceline
