#include "protocol/fetch.h"
#include "api/cluster_view.h"
#include "api/guard.h"
#include "api/handlers.h"
#include "api/scatter.h"
#include "api/throttle.h"

namespace paceline {
namespace {

using FetchedPartition = FetchResponse::Topic::Partition;

constexpr std::int16_t first_fetch_from_followers = 11;
constexpr std::int16_t first_fetch_with_ids = 13;

// While a request waits behind this one, we do not read, and so cannot see that the client has
// gone.
constexpr Duration longest_fetch_wait = 30s;

// Reads, and if that finds too little, waits for a commit and reads again. Followers have a
// protocol of their own, so whoever sends Fetch is a consumer and sees nothing past the high
// watermark.
class PendingFetch {
 public:
  // The session may be null. It lasts, since the connection starts nothing else meanwhile.
  PendingFetch(ApiContext& context, const FetchRequest& request, const Exchange& exchange,
               FetchSession* session)
      : context_(context),
        exchange_(exchange),
        session_(session),
        is_incremental_(request.session_epoch > 0),
        min_bytes_(static_cast<std::size_t>(std::max(request.min_bytes, 0))),
        max_bytes_(std::min(static_cast<std::size_t>(std::max(request.max_bytes, 0)),
                            context.max_fetch_bytes)),
        out_of_time_(request.max_wait_ms <= 0),
        quota_(quota_of(context, exchange, &QuotaRecord::fetch_rate)),
        deadline_(context.loop(), [this] {
          out_of_time_ = true;
          wake();
        }) {
    if (!out_of_time_)
      deadline_.arm(std::min(from_millis(request.max_wait_ms), longest_fetch_wait));
    // A larger reply would be followed by a long silence.
    if (quota_)
      max_bytes_ = std::min(max_bytes_, static_cast<std::size_t>(quota_->bytes_per_second));
    const auto remembered =
        is_incremental_ ? session->topics() : std::vector<FetchRequest::Topic>{};
    for (const auto& topic : is_incremental_ ? remembered : request.topics) plan(topic, request);
    // Clients allow far more in all than their partitions may bring, and it must all be borrowed.
    std::size_t by_partitions = 1 * mib;  // The first batch may exceed its partition's limit.
    absl::InlinedVector<std::size_t, 8> shards;
    for (const auto& [shard, query] : queries_) {
      by_partitions += query.max_bytes;
      if (std::ranges::find(shards, shard) == shards.end()) shards.push_back(shard);
    }
    shard_count_ = std::max<std::size_t>(shards.size(), 1);
    max_bytes_ = std::min(max_bytes_, by_partitions);
  }
  ~PendingFetch() { stop_watching(); }

  void read() {
    context_.buffers.lend(
        max_bytes_ * shard_count_,
        [this, &budget = context_.buffers, alive = lifetime_.watch()](BufferBudget::Loan loan) {
          alive.expired() ? budget.take_back(loan) : read_with(loan);
        });
  }

 private:
  void read_with(BufferBudget::Loan loan) {
    Scatter<ReadQuery, ReadAnswer> reads;
    for (const auto& [shard, query] : queries_) reads.add(shard, query);
    std::move(reads).run(
        context_,
        [share = std::min((loan.bytes + shard_count_ - 1) / shard_count_, max_bytes_)](
            Shard& shard, const std::vector<ReadQuery>& queries,
            Callback<std::vector<ReadAnswer>> done) {
          shard.queries().read(queries, share, std::move(done));
        },
        [&budget = context_.buffers, loan,
         take = lifetime_.guard([this, loan](std::vector<ReadAnswer> answers) {
           on_answers(std::move(answers), std::min(loan.bytes, max_bytes_));
         })](std::vector<ReadAnswer> answers) mutable {
          budget.take_back(loan);
          take(std::move(answers));
        });
  }

  void plan(const FetchRequest::Topic& wanted, const FetchRequest& request) {
    const bool follower_may_serve =
        context_.followers_serve && exchange_.version() >= first_fetch_from_followers;
    const bool by_id = exchange_.version() >= first_fetch_with_ids;
    const Topic* topic =
        by_id ? context_.image().find_topic(wanted.id) : context_.image().find_topic(wanted.name);
    const bool is_denied = (topic != nullptr || !by_id) &&
                           !may_use_topic(context_, exchange_, AclOperation::read,
                                          topic != nullptr ? topic->name : wanted.name, "Fetch");
    auto& results =
        response_.topics.emplace_back(FetchResponse::Topic{wanted.name, wanted.id}).partitions;
    for (const auto& partition : wanted.partitions) {
      FetchedPartition& result = results.emplace_back(FetchedPartition{.index = partition.index});
      if (request.isolation_level != 0) result.aborted.emplace();
      if (const auto target = is_denied ? std::unexpected(ErrorCode::topic_authorization_failed)
                                        : route(context_, topic, partition.index, by_id)) {
        const auto max_bytes = static_cast<std::size_t>(std::max(partition.max_bytes, 0));
        queries_.emplace_back(
            target->shard,
            ReadQuery{{target->partition, partition.current_leader_epoch},
                      partition.offset,
                      max_bytes,
                      request.isolation_level != 0,
                      follower_may_serve,
                      follower_may_serve
                          ? nearer_replica(context_.image(), target->partition, request.rack)
                          : std::nullopt});
      } else {
        result.error = target.error();
        result.aborted.emplace();
        has_error_ = true;
      }
    }
  }

  void on_answers(std::vector<ReadAnswer> answers, std::size_t limit) {
    // Each shard has kept to the limit on its own. Only the very first batch may exceed it overall.
    std::size_t total = 0;
    bool more_is_ready = false;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      ReadAnswer& answer = answers[i];
      const std::size_t size = answer.records.size();
      if (total > 0 && (total + size > limit || size > queries_[i].second.max_bytes)) {
        answer.records = {};
        answer.aborted.clear();
      }
      total += answer.records.size();
      has_error_ |= answer.error != ErrorCode::none;
      more_is_ready |= answer.stopped_early || answer.nearer_replica;
    }
    if (out_of_time_ || has_error_ || more_is_ready || total >= min_bytes_ || answers.empty())
      return reply(answers, total);
    watch(answers);
  }

  void watch(const std::vector<ReadAnswer>& answers) {
    std::map<std::size_t, std::vector<CommitWatches::Sighting>> by_shard;
    for (std::size_t i = 0; i < answers.size(); ++i) {
      const auto& [shard, query] = queries_[i];
      by_shard[shard].push_back({query.to.partition, answers[i].leader_epoch,
                                 answers[i].high_watermark.value_or(Offset{})});
    }
    ticket_ = {context_.index, context_.next_ticket++};
    for (auto& [index, sightings] : by_shard) {
      // Each once, or one named many times would take quadratic time to stop watching.
      constexpr auto partition = &CommitWatches::Sighting::partition;
      std::ranges::sort(sightings, {}, partition);
      sightings.erase(std::ranges::unique(sightings, {}, partition).begin(), sightings.end());
      watched_shards_.push_back(index);
      Task wake_at_home = [&home = context_.loop(), is_home = index == context_.index,
                           wake = lifetime_.guard([this] { this->wake(); })]() mutable {
        is_home ? home.defer(std::move(wake)) : home.post(std::move(wake));
      };
      context_.on_shard(index, [ticket = ticket_, sightings = std::move(sightings),
                                wake = std::move(wake_at_home)](Shard& shard) mutable {
        shard.watches().watch(ticket, sightings, std::move(wake));
      });
    }
  }

  void stop_watching() {
    for (const std::size_t index : std::exchange(watched_shards_, {})) {
      context_.on_shard(index,
                        [ticket = ticket_](Shard& shard) { shard.watches().cancel(ticket); });
    }
  }

  void wake() {
    if (watched_shards_.empty()) return;  // A read is under way, or we have replied.
    stop_watching();
    read();
  }

  void reply(std::vector<ReadAnswer>& answers, std::size_t bytes) {
    auto query = queries_.begin();
    fill_in(response_, answers, [&](FetchedPartition& result, ReadAnswer& answer) {
      const PartitionId partition = (query++)->second.to.partition;
      result.error = answer.error;
      result.high_watermark = answer.high_watermark;
      result.last_stable = answer.stable_end;
      if (answer.error != ErrorCode::none) result.aborted.reset();
      for (const AbortedTransaction& aborted : answer.aborted)
        result.aborted->push_back({aborted.producer, aborted.first});
      result.log_start = answer.log_start;
      result.preferred_replica = answer.nearer_replica;
      result.records = std::move(answer.records);
      if (result.error == ErrorCode::not_leader_or_follower ||
          result.error == ErrorCode::fenced_leader_epoch) {
        result.current_leader = hint_leader(context_.image(), partition, exchange_.listener(),
                                            response_.leader_addresses);
      }
    });
    if (!quota_) return send({});
    charge(context_, exchange_, *quota_, bytes, /*can_withhold=*/true,
           lifetime_.guard([this](Throttle throttle) { send(throttle); }));
  }

  void send(Throttle throttle) {
    // Taken out, so that the records are not kept here once their connection has let go of them.
    FetchResponse response = std::move(response_);
    response.throttle_ms = throttle.millis;
    if (throttle.is_withheld) {
      for (auto& topic : response.topics) {
        for (FetchedPartition& partition : topic.partitions) partition.records = Payload{};
      }
    }
    if (session_ != nullptr) session_->finish(response, is_incremental_);
    exchange_.reply(response);
  }

  ApiContext& context_;
  Exchange exchange_;
  FetchSession* session_;
  bool is_incremental_;
  std::size_t min_bytes_;
  std::size_t max_bytes_;
  std::size_t shard_count_ = 1;  // Each of which may read that much.
  bool out_of_time_;
  std::optional<Quota> quota_;
  bool has_error_ = false;
  FetchResponse response_;
  std::vector<std::pair<std::size_t, ReadQuery>> queries_;  // With their shards.
  CommitWatches::Ticket ticket_;
  std::vector<std::size_t> watched_shards_;
  Timer deadline_;
  Lifetime lifetime_;
};

}  // namespace

void handle(ApiContext& context, const FetchRequest& request, const Exchange& exchange) {
  const bool by_id = exchange.version() >= first_fetch_with_ids;
  std::unique_ptr<FetchSession>& session = exchange.fetch_session();
  const bool names_ours = session && session->id() == request.session_id;
  if (request.session_epoch > 0 || request.session_epoch < -1) {
    const ErrorCode error =
        names_ours ? session->update(request, by_id) : ErrorCode::fetch_session_id_not_found;
    if (error == ErrorCode::fetch_session_id_not_found && names_ours) session.reset();
    if (error != ErrorCode::none) return exchange.reply(FetchResponse{.error = error});
    if (session->is_empty()) {
      session.reset();
      return exchange.reply(FetchResponse{});
    }
  } else {
    if (names_ours || request.session_epoch == 0) session.reset();
    if (request.session_epoch == 0)
      session = FetchSession::open(context.fetch_sessions, request, by_id);
  }
  const auto fetch = std::make_shared<PendingFetch>(
      context, request, exchange, request.session_epoch >= 0 ? session.get() : nullptr);
  exchange.hold(fetch);
  fetch->read();
}

}  // namespace paceline
