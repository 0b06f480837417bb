#include "shard/transaction_links.h"

#include "metadata/shard_of.h"
#include "shard/shard.h"

namespace paceline {
namespace {

// Longer than the other shard takes to give up.
constexpr Duration transaction_call_timeout = 7s;
constexpr Duration longest_idle_link = 30s;
constexpr Duration link_review_interval = 1s;

}  // namespace

class TransactionLinks::Link final : private DialerHandler {
 public:
  Link(TransactionLinks& owner, Target target)
      : owner_(owner),
        target_(target),
        dialer_(owner.context_.loop, peer_endpoint_of(broker()),
                {.connector = owner.context_.security.to_broker(broker().description)}, *this) {}

  void send(Request request) {
    last_used = owner_.context_.loop.now();
    if (is_broken) return;
    if (!dialer_.is_open()) return unsent_.push_back(std::move(request));
    std::visit([&](const auto& message) { dialer_.send(message); }, request);
  }

  bool is_broken = false;
  Instant last_used;

 private:
  const BrokerRecord& broker() const { return *owner_.context_.image.find_broker(target_.broker); }

  Hello introduce() override {
    const ShardContext& context = owner_.context_;
    return {.purpose = PeerPurpose::transactions,
            .cluster_id = context.image.cluster().id,
            .node = context.self,
            .broker_epoch = context.broker_epoch(),
            .target_shard = static_cast<std::int32_t>(target_.shard)};
  }
  Result<> on_open(const HelloReply& reply) override {
    if (reply.node != target_.broker) return failure("node {} answers there", reply.node);
    for (Request& request : std::exchange(unsent_, {})) send(std::move(request));
    return {};
  }
  Result<> on_message(const Bytes& frame) override {
    return dispatch_peer_frame<TransactionReply>(
        frame, [&](const TransactionReply& reply) { owner_.finish(reply.call, reply.error); });
  }
  void on_down(const Error& /*reason*/) override {
    is_broken = true;
    owner_.review_.arm({});
  }

  TransactionLinks& owner_;
  Target target_;
  std::vector<Request> unsent_;
  Dialer dialer_;
};

TransactionLinks::TransactionLinks(ShardContext& context)
    : context_(context), review_(context.loop, [this] { review(); }) {}

TransactionLinks::~TransactionLinks() = default;

void TransactionLinks::call(PartitionId partition, Request request, Callback<ErrorCode> done) {
  const Image& image = context_.image;
  const auto leader = image.find_partition(partition)->leader;
  if (!leader) {
    return context_.loop.post(
        [done = std::move(done)]() mutable { done(ErrorCode::leader_not_available); });
  }
  const BrokerRecord& broker = *image.find_broker(*leader);
  const auto shards = *leader == context_.self
                          ? context_.count
                          : static_cast<std::size_t>(broker.description.shard_count);
  const Target target{*leader, broker.epoch,
                      shard_of(image.find_topic(partition.topic)->name, partition.index, shards)};
  const std::int64_t number = next_number_++;
  std::visit([&](auto& message) { message.call = number; }, request);
  calls_.emplace(number,
                 OpenCall{target, context_.loop.now() + transaction_call_timeout, std::move(done)});
  review_.arm_within(link_review_interval);
  if (*leader == context_.self) return call_own_shard(target.shard, number, std::move(request));
  std::unique_ptr<Link>& link = links_[target];
  if (!link) link = std::make_unique<Link>(*this, target);
  link->send(std::move(request));
}

void TransactionLinks::call_own_shard(std::size_t shard, std::int64_t number, Request request) {
  Callback<ErrorCode> reply = [&home = context_.loop,
                               finish = lifetime_.guard([this, number](ErrorCode error) {
                                 this->finish(number, error);
                               })](ErrorCode error) mutable {
    home.post([finish = std::move(finish), error]() mutable { finish(error); });
  };
  context_.post_to_shard(shard, [request = std::move(request),
                                 reply = std::move(reply)](Shard* other) mutable {
    std::visit(
        [&](const auto& message) { other->transaction_server().serve(message, std::move(reply)); },
        request);
  });
}

void TransactionLinks::finish(std::int64_t number, ErrorCode error) {
  if (auto call = calls_.extract(number)) call.mapped().done(error);
}

void TransactionLinks::review() {
  const Instant now = context_.loop.now();
  for (const auto& [number, call] : calls_) {
    if (call.deadline > now) break;
    links_.erase(call.target);
  }
  std::erase_if(links_, [&](const auto& entry) {
    const auto& [target, link] = entry;
    return link->is_broken || now - link->last_used > longest_idle_link ||
           !context_.image.is_online(target.broker) ||
           context_.image.find_broker(target.broker)->epoch != target.process;
  });
  std::vector<std::int64_t> lost;
  for (const auto& [number, call] : calls_) {
    if (call.deadline <= now ||
        (call.target.broker != context_.self && !links_.contains(call.target)))
      lost.push_back(number);
  }
  for (const std::int64_t number : lost) finish(number, ErrorCode::request_timed_out);
  if (!links_.empty() || !calls_.empty()) review_.arm_within(link_review_interval);
}

}  // namespace paceline
