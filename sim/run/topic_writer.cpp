#include "sim/run/topic_writer.h"

#include "base/ranges.h"

namespace paceline::sim {

TopicWriter::TopicWriter(Stage& stage, const TopicPlan& topic, const WriterPlan& plan,
                         TopicHistory& history)
    : stage_(stage),
      topic_(topic),
      plan_(plan),
      history_(history),
      id_(history.add_writer()),
      client_(stage, plan.host),
      producer_(client_.cluster, topic.name, plan.options),
      next_burst_(client_.loop, [this] { write_burst(); }) {}

void TopicWriter::write_burst() {
  Random& random = stage_.world.random();
  const std::int32_t partition = random.between(0, topic_.partitions - 1);
  for (auto count = random.between(1, plan_.largest_burst); count > 0; --count) write_to(partition);
  // Now and then a burst follows at once, so that requests overlap on one connection.
  next_burst_.arm(random.duration({}, random.one_in(4) ? 2ms : plan_.longest_gap));
}

void TopicWriter::write_to(std::int32_t partition) {
  if (!producer_.has_room()) return;
  const std::size_t padding = stage_.world.random().below(plan_.largest_padding + 1);
  const WriteId id = history_.add_write({.writer = id_,
                                         .partition = partition,
                                         .acks = plan_.options.acks,
                                         .idempotent = plan_.options.idempotent,
                                         .padding = padding,
                                         .sent_at = stage_.world.now()});
  const std::string value = value_of(id, padding);
  producer_.send({.partition = partition, .value = as_bytes(value)},
                 [this, id](const Delivery& delivery) { on_delivery(id, delivery); });
}

void TopicWriter::on_delivery(WriteId id, const Delivery& delivery) {
  if (delivery.offset) last_acknowledged_[delivery.partition] = *delivery.offset;
  if (delivery.failed() && stage_.world.now() >= quiet_until_) {
    quiet_until_ = stage_.world.now() + 5s;
    stage_.timeline.add(
        plan_.host, fmt::format("writer {} gave up on write {} to {}-{}: {}", id_, id, topic_.name,
                                delivery.partition, delivery.reason));
  }
  stage_.timeline.require(history_.on_delivery(id, delivery.fate, delivery.offset));
}

std::optional<Offset> TopicWriter::last_acknowledged(std::int32_t partition) const {
  const Offset* offset = find_in(last_acknowledged_, partition);
  return offset != nullptr ? std::optional{*offset} : std::nullopt;
}

}  // namespace paceline::sim
