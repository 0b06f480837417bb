#pragma once

#include "client/producer.h"
#include "sim/check/topic_history.h"
#include "sim/run/client_process.h"

namespace paceline::sim {

// A real producer, which tells the history what it sends and what it hears back.
class TopicWriter {
 public:
  TopicWriter(Stage& stage, const TopicPlan& topic, const WriterPlan& plan, TopicHistory& history);

  void keep_writing() { next_burst_.arm({}); }
  void stop_writing() { next_burst_.cancel(); }
  void write_to(std::int32_t partition);

  bool is_idle() const { return producer_.is_idle(); }
  std::optional<Offset> last_acknowledged(std::int32_t partition) const;

 private:
  void write_burst();
  void on_delivery(WriteId id, const Delivery& delivery);

  Stage& stage_;
  const TopicPlan& topic_;
  WriterPlan plan_;
  TopicHistory& history_;
  WriterId id_;
  ClientProcess client_;
  Producer producer_;
  Timer next_burst_;
  std::map<std::int32_t, Offset> last_acknowledged_;
  Instant quiet_until_;  // So that failed writes do not crowd the timeline.
};

}  // namespace paceline::sim
