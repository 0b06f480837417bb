#include "client/abort_filter.h"
#include "tests/unit/storage/log_fixture.h"

namespace paceline {
namespace {

// A log under random transactions, cuts, crashes and retention, beside a plain list of its batches.
class TransactionModel {
 public:
  explicit TransactionModel(std::uint64_t seed) : random_(seed), on_disk_(seed) {
    on_disk_.settings->batch_rules.segment_size = 1000;
  }

  void step() {
    const std::uint64_t roll = random_.below(100);
    if (roll < 65) {
      append();
    } else if (roll < 80) {
      committed_ = committed_ + random_.between<std::int64_t>(0, log().end() - committed_);
    } else if (roll < 86) {
      on_disk_.checkpoint();
    } else if (roll < 91) {
      on_disk_.reopen();
    } else if (roll < 97) {
      cut();
    } else {
      log().delete_below(log().start() + ((committed_ - log().start()) / 2));
      on_disk_.checkpoint();
      on_disk_.apply_retention(on_disk_.now);
      log().delete_below({});
    }
    log().note_committed(committed_);
    ASSERT_LE(log().stable_end(), stable_end());
    while (log().can_catch_up_transactions()) must(log().catch_up_transactions(on_disk_.now));
    check();
  }

 private:
  Log& log() const { return *on_disk_.log; }

  void append() {
    const ProducerIdentity producer{ProducerId{random_.between<std::int64_t>(1, 3)},
                                    ProducerEpoch{0}};
    Batch batch = random_.one_in(2)
                      ? marker_batch({producer, random_.one_in(2) ? Ending::commit : Ending::abort},
                                     on_disk_.now)
                      : batch_of({1}, "value",
                                 {.attributes = BatchHeader::transactional_bit,
                                  .producer = producer.id,
                                  .producer_epoch = producer.epoch});
    batch.place(log().end(), on_disk_.epoch);
    batches_.push_back(batch);
    log().stage(batch, on_disk_.now);
    must(log().write_staged(on_disk_.now));
  }

  // Now and then below the high watermark, as after an unclean election.
  void cut() {
    const Offset lowest = random_.one_in(3) ? log().start() : committed_;
    const Offset end = lowest + random_.between<std::int64_t>(0, log().end() - lowest);
    must(log().truncate(end, on_disk_.now));
    batches_.resize(static_cast<std::size_t>(end));
    committed_ = std::min(committed_, end);
    on_disk_.epoch = successor(on_disk_.epoch);
  }

  std::optional<Ending> ending_of(const Batch& batch) const {
    for (Offset at = batch.header.base_offset; at < committed_; at = successor(at)) {
      const auto marker = marker_in(batches_[static_cast<std::size_t>(at)]);
      if (marker && marker->producer.id == batch.header.producer) return marker->ending;
    }
    return std::nullopt;
  }

  Offset stable_end(Offset from) const {
    while (from < committed_ && ending_of(batches_[static_cast<std::size_t>(from)]))
      from = successor(from);
    return std::max(from, log().start());
  }
  Offset stable_end() const { return stable_end(log().start()); }

  void check() {
    // A transaction whose records have all expired may or may not be remembered.
    const Offset end = log().stable_end();
    ASSERT_TRUE(end == stable_end() || end == stable_end(Offset{0})) << raw(end);
    const Offset from = log().start() + random_.between<std::int64_t>(0, end - log().start());
    const Offset to = from + random_.between<std::int64_t>(0, end - from);
    FetchResponse::Topic::Partition answer;
    answer.aborted.emplace();
    for (const AbortedTransaction& aborted : log().transactions().aborted_between(from, to))
      answer.aborted->push_back({aborted.producer, aborted.first});
    AbortFilter filter(answer);
    for (Offset at = from; at < to; at = successor(at)) {
      const Batch& batch = batches_[static_cast<std::size_t>(at)];
      const bool is_dropped = filter.drops(batch);
      ASSERT_TRUE(batch.header.is_marker() || is_dropped == (ending_of(batch) == Ending::abort))
          << raw(at);
    }
  }

  Random random_;
  LogOnDisk on_disk_;
  std::vector<Batch> batches_;  // By offset.
  Offset committed_{};
};

TEST(LogTransactions, TheIndexAlwaysSaysWhatTheBatchesDo) {
  const MarkWatch reopened(Mark::transaction_reopened_by_truncation);
  const MarkWatch read_again(Mark::transactions_read_again);
  for (std::uint64_t seed = 1; seed <= 40; ++seed) {
    SCOPED_TRACE(seed);
    TransactionModel model(seed);
    for (int step = 0; step < 300; ++step) ASSERT_NO_FATAL_FAILURE(model.step());
  }
  EXPECT_TRUE(reopened.reached() && read_again.reached());
}

}  // namespace

}  // namespace paceline
