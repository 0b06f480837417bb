#pragma once

#include "io/dialer.h"
#include "replication/repair.h"
#include "shard/shard_context.h"

namespace paceline {

// A connection over which a damaged replica asks one shard of one peer for batches.
class RepairLink final : private DialerHandler {
 public:
  // `on_reply` gets nothing if the peer cannot be reached. It may not destroy the link.
  RepairLink(ShardContext& context, NodeId peer, std::size_t shard,
             Callback<std::optional<RepairReply>> on_reply)
      : context_(context),
        peer_(peer),
        shard_(shard),
        on_reply_(std::move(on_reply)),
        dialer_(
            context.loop, peer_endpoint_of(*context.image.find_broker(peer)),
            {.silence_limit = 5s,
             .connector = context.security.to_broker(context.image.find_broker(peer)->description)},
            *this) {}

  NodeId peer() const { return peer_; }

  void ask(const RepairRequest& request) {
    open_request_ = request;
    dialer_.send(request);
  }

 private:
  Hello introduce() override {
    return {.purpose = PeerPurpose::repair,
            .cluster_id = context_.image.cluster().id,
            .node = context_.self,
            .broker_epoch = context_.broker_epoch(),
            .target_shard = static_cast<std::int32_t>(shard_)};
  }

  Result<> on_open(const HelloReply& reply) override {
    if (reply.node != peer_) return failure("node {} answers there", reply.node);
    if (open_request_) dialer_.send(*open_request_);
    return {};
  }

  Result<> on_message(const Bytes& frame) override {
    return dispatch_peer_frame<RepairReply>(frame,
                                            [&](RepairReply reply) { finish(std::move(reply)); });
  }

  void on_down(const Error& /*reason*/) override { finish(std::nullopt); }

  void finish(std::optional<RepairReply> reply) {
    if (std::exchange(open_request_, std::nullopt)) on_reply_(std::move(reply));
  }

  ShardContext& context_;
  NodeId peer_;
  std::size_t shard_;
  Callback<std::optional<RepairReply>> on_reply_;
  std::optional<RepairRequest> open_request_;
  Dialer dialer_;
};

}  // namespace paceline
