#pragma once

#include "api/fetch_session.h"

#include <deque>

#include "api/api_context.h"
#include "api/exchange.h"

namespace paceline {

class ConnectionOwner {
 public:
  virtual ~ConnectionOwner() = default;
  virtual bool is_serving() const = 0;
  virtual void on_peer(const Hello& hello, std::unique_ptr<Socket> socket) = 0;
  virtual void on_end(std::uint64_t id) = 0;  // Destroys the connection.
};

// One client. Produce requests overlap, so that replication is pipelined; any other request waits
// for those before it, as in Kafka. Replies leave in the order that requests came.
class Connection final : private ChannelHandler {
 public:
  Connection(ApiContext& context, ConnectionOwner& owner, std::uint64_t id,
             const ListenerSettings& listener, std::unique_ptr<Socket> socket, Identity identity,
             std::shared_ptr<void> seat);

  // It is closed unless it soon turns out to be another node.
  void admit_only_peers() { peers_only_ = true; }

  // For when the broker begins to serve.
  void resume() { advance_soon_.request(); }

 private:
  friend class Exchange;

  struct Slot {
    std::size_t request_size = 0;
    std::size_t held_bytes = 0;  // Its share of `held_in_slots_`.
    std::optional<std::int16_t> api_key;
    Instant began;
    bool overlaps = false;
    bool then_close = false;
    std::optional<Payload> reply;
    std::shared_ptr<void> held;
  };

  // A reply's buffers are freed only when its last byte has left.
  struct LeavingReply {
    std::uint64_t ends_at = 0;  // In the count of `bytes_sent_`.
    std::size_t memory = 0;
  };

  void on_frame(Bytes frame) override;
  void on_close(const Error& reason) override;
  void on_drained() override;
  void on_waiting() override { count_memory(); }
  void hand_over_to_peer(const Bytes& frame);
  void evict();
  void count_memory();
  void finish(std::uint64_t sequence, Payload reply);
  void set_held(Slot& slot, std::size_t bytes) {
    held_in_slots_ += bytes - std::exchange(slot.held_bytes, bytes);
  }

  bool may_start(const Bytes& frame) const;
  Result<> start(const Bytes& frame);
  void advance();
  void drop(const Error& reason);
  void check_idleness();
  Slot& slot(std::uint64_t sequence) { return slots_[sequence - first_sequence_]; }

  ApiContext& context_;
  ConnectionOwner& owner_;
  std::uint64_t id_;
  const ListenerSettings& listener_;
  Identity identity_;
  std::shared_ptr<void> seat_;  // Counts it against the limits on connections.
  Instant opened_;
  Instant last_reply_;
  Channel channel_;

  std::optional<Bytes> next_request_;  // Read, and waiting its turn. Reading is paused meanwhile.
  std::deque<Slot> slots_;
  std::string client_id_;  // In the latest request.
  std::unique_ptr<FetchSession> fetch_session_;
  std::uint64_t first_sequence_ = 0;
  std::size_t held_in_slots_ = 0;  // Decoded requests, and replies that wait to be sent.
  std::uint64_t bytes_sent_ = 0;
  std::uint64_t sent_at_progress_ = 0;
  std::vector<LeavingReply> large_replies_;
  bool is_evicted_ = false;
  bool closing_ = false;
  bool peers_only_ = false;

  EndOfTurn advance_soon_;
  Timer idle_check_;
  Timer unmute_;  // Armed while it is over its quota.
  BufferBudget::Holder buffers_;
  Lifetime lifetime_;
};

}  // namespace paceline
