#pragma once

#include "api/api_context.h"

namespace paceline {

// Sends the parts of a request to the shards that own them, one message to each, and gathers the
// answers in the order that the parts were added.
template <typename Query, typename Answer>
class Scatter {
 public:
  using Answers = Callback<std::vector<Answer>>;

  void add(std::size_t shard, Query query) {
    auto share = std::ranges::find(shares_, shard, &Share::shard);
    if (share == shares_.end()) share = shares_.insert(share, {shard});
    share->queries.push_back(std::move(query));
    share->places.push_back(count_++);
  }

  // `ask(shard, queries, answers)` runs on each shard.
  template <typename Ask>
  void run(const ApiContext& context, Ask ask, Answers done) && {
    if (shares_.size() == 1) return send(context, shares_.front(), ask, std::move(done));
    const auto answers = std::make_shared<std::vector<Answer>>(count_);
    const Join all([answers, done = std::move(done)]() mutable { done(std::move(*answers)); });
    for (Share& share : shares_) {
      send(context, share, ask,
           [answers, places = std::move(share.places),
            finished = all.branch()](std::vector<Answer> part) mutable {
             for (std::size_t i = 0; i < part.size(); ++i)
               (*answers)[places[i]] = std::move(part[i]);
             finished();
           });
    }
    all.seal();
  }

  // `ask(shard, query, answer)` runs for each part.
  template <typename Ask>
  void run_each(const ApiContext& context, Ask ask, Answers done) && {
    const auto ask_each = [ask](Shard& shard, std::vector<Query> queries, Answers answered) {
      const auto answers = std::make_shared<std::vector<Answer>>(queries.size());
      const Join all(
          [answers, answered = std::move(answered)]() mutable { answered(std::move(*answers)); });
      for (std::size_t i = 0; i < queries.size(); ++i) {
        ask(shard, std::move(queries[i]),
            [&slot = (*answers)[i], finished = all.branch()](Answer answer) mutable {
              slot = std::move(answer);
              finished();
            });
      }
      all.seal();
    };
    std::move(*this).run(context, ask_each, std::move(done));
  }

 private:
  struct Share {
    std::size_t shard;
    std::vector<Query> queries;
    absl::InlinedVector<std::size_t, 2> places;
  };

  template <typename Ask>
  static void send(const ApiContext& context, Share& share, Ask ask, Answers done) {
    context.on_shard(share.shard, [ask, queries = std::move(share.queries),
                                   done = context.reply_from(share.shard, std::move(done))](
                                      Shard& shard) mutable {
      ask(shard, std::move(queries), std::move(done));
    });
  }

  absl::InlinedVector<Share, 2> shares_;
  std::size_t count_ = 0;
};

// `ask(shard, answer)` runs on each shard.
template <typename Answer, typename Ask>
void ask_every_shard(const ApiContext& context, Ask ask, Callback<std::vector<Answer>> done) {
  const auto answers = std::make_shared<std::vector<Answer>>(context.shards.size());
  const Join all([answers, done = std::move(done)]() mutable { done(std::move(*answers)); });
  for (std::size_t index = 0; index < answers->size(); ++index) {
    Callback<Answer> keep = [&slot = (*answers)[index],
                             finished = all.branch()](Answer answer) mutable {
      slot = std::move(answer);
      finished();
    };
    context.on_shard(index, [ask, keep = context.reply_from(index, std::move(keep))](
                                Shard& shard) mutable { ask(shard, std::move(keep)); });
  }
  all.seal();
}

// Visits, in order, the partitions of a response that have no error yet, each with its answer.
template <typename Response, typename Answer, typename Fill>
void fill_in(Response& response, std::vector<Answer>& answers, Fill fill) {
  auto answer = answers.begin();
  for (auto& topic : response.topics) {
    for (auto& partition : topic.partitions) {
      if (partition.error == ErrorCode::none) fill(partition, *answer++);
    }
  }
}

}  // namespace paceline
