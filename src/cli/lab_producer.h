#pragma once

#include <list>

#include "admin/status_collector.h"
#include "http/message.h"
#include "protocol/produce.h"
#include "protocol/records.h"

namespace paceline {

struct LabWrite {
  std::string topic;
  std::int32_t partition = 0;
  std::int16_t acks = -1;
  std::int32_t count = 1;
};

// Sends one Produce request and shows its reply, where a real producer would retry and hide it.
class LabProducer {
 public:
  LabProducer(Loop& loop, StatusCollector& collector) : loop_(loop), collector_(collector) {}

  void send(const LabWrite& write, Respond respond);

 private:
  void send_to(const Endpoint& leader, ProduceRequest request, Json report, Respond respond);
  Batch numbered_records(const LabWrite& write);

  Loop& loop_;
  StatusCollector& collector_;
  // One for each request, because a broker answers a connection's requests in order.
  std::list<BrokerConnection> connections_;
  std::int64_t records_made_ = 0;
};

}  // namespace paceline
