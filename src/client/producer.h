#pragma once

#include "client/send_queue.h"
#include "client/topic_routes.h"
#include "protocol/init_producer_id.h"
#include "protocol/produce.h"

namespace paceline {

// Writes records to one topic. Each partition's records are written, and reported, in the order in
// which they were given. Destroying it drops the callbacks that have not been called.
class Producer {
 public:
  Producer(ClusterClient& cluster, std::string topic, ProducerOptions options = {});

  // Zero until the topic has been seen. Records may be sent before then.
  std::int32_t partition_count() const { return routes_.partition_count(); }

  // While this is false `send` refuses. Room comes back as deliveries are reported.
  bool has_room() const { return buffered_bytes_ < options_.buffer_size; }
  bool is_idle() const { return buffered_bytes_ == 0; }

  // Copies the record, and calls `done` once in a later step; `done` may send more, or destroy the
  // producer. Returns false, and never calls `done`, if there is no room.
  bool send(const OutgoingRecord& record, Callback<const Delivery&> done);

 private:
  struct Lane {
    SendQueue queue;
    Endpoint leader;  // Where the attempts in flight went.
  };
  // The batch of each partition that a request carries.
  using Manifest = std::map<std::int32_t, std::uint64_t>;

  void advance();
  bool report_settled();
  bool send_round();
  bool find_leader(std::int32_t partition, Lane& lane);
  void send_request(const Endpoint& leader, ProduceRequest::Topic topic, Manifest manifest);
  void on_response(const Manifest& manifest, const Answered<ProduceResponse>& response);
  void finish_attempt(std::int32_t partition, std::uint64_t batch, const AttemptOutcome& outcome);

  bool supply_producer_id(SendQueue& queue);
  void request_producer_id();
  void on_producer_id(const Result<InitProducerIdResponse>& response);

  ClusterClient& cluster_;
  Loop& loop_;
  ProducerOptions options_;
  TopicRoutes routes_;
  BrokerPool pool_;

  std::map<std::int32_t, Lane> lanes_;
  std::size_t buffered_bytes_ = 0;

  Result<ProducerId> producer_id_;
  bool awaiting_producer_id_ = false;
  Timer producer_id_retry_;

  EndOfTurn advance_soon_;
  Timer wake_up_;
  Lifetime lifetime_;
};

}  // namespace paceline
