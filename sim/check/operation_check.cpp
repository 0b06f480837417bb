#include "sim/check/operation_check.h"

#include "base/ranges.h"
#include "base/text.h"
#include "metadata/operation.h"
#include "protocol/internal_topics.h"

namespace paceline::sim {
namespace {

bool could_lead_instead(const Image& image, const PartitionRecord& record, NodeId id) {
  return !image.is_drained(id) && image.find_broker(id)->health == BrokerHealth::healthy &&
         !contains(record.damaged, id) && !contains(record.full, id);
}

}  // namespace

Result<> OperationCheck::on_seen(const Image& image) {
  if (image.index() == last_.index()) return {};
  Result<> verdict;
  image.for_each_partition([&](const PartitionRecord& record) {
    if (verdict) verdict = check_replicas_of(record, image);
  });
  TRY(verdict);
  TRY(check_finished(image));
  TRY(check_retired(image));
  TRY(check_drained(image));
  if (image.history().totals().unclean_elections > 0 && !requests_.accepts_loss)
    return failure("there was an unclean election that nobody allowed");
  last_ = image;
  return {};
}

Result<> OperationCheck::check_replicas_of(const PartitionRecord& record,
                                           const Image& image) const {
  const std::string name = image.name_of(record.id);
  const PartitionRecord* old = last_.find_partition(record.id);
  for (const NodeId id : record.replicas) {
    if (image.find_broker(id) == nullptr)
      return failure("broker {} is unregistered, and still a replica of {}", id, name);
    if ((old == nullptr || !contains(old->replicas, id)) && image.is_retiring(id) &&
        last_.is_retiring(id) &&
        last_.cluster().operation->started_at == image.cluster().operation->started_at)
      return failure("broker {} is being decommissioned, and was given {}", id, name);
  }
  const std::size_t factor = replication_factor_of(record);
  if (old == nullptr || factor >= replication_factor_of(*old)) return {};
  const auto* asked = find_in(requests_.reassignments, name);
  if (asked != nullptr && asked->contains(factor)) return {};
  return failure("the replication factor of {} fell to {}, which nobody asked for", name, factor);
}

Result<> OperationCheck::check_finished(const Image& image) const {
  const auto& operation = image.cluster().operation;
  if (!operation || operation->state != OperationState::finished ||
      operation == last_.cluster().operation)
    return {};
  for (const PlannedMove& move : image.planned_moves()) {
    const PartitionRecord* record = image.find_partition(move.partition);
    const std::string name = image.name_of(move.partition);
    // The controller itself adds replicas to an internal topic.
    if (record == nullptr || requests_.reassignments.contains(name) ||
        is_reserved_topic_name(image.find_topic(move.partition.topic)->name))
      continue;
    if (record->replicas != move.to || is_being_reassigned(*record))
      return failure("an operation finished with {} on [{}] and not on [{}]", name,
                     join(record->replicas), join(move.to));
  }
  return {};
}

Result<> OperationCheck::check_retired(const Image& image) const {
  for (const NodeId id : without(last_.cluster().retiring, image.cluster().retiring)) {
    const BrokerRecord* broker = image.find_broker(id);
    if (broker != nullptr && broker->epoch == last_.find_broker(id)->epoch &&
        !requests_.reprieved.contains(id))
      return failure("broker {} was decommissioned, and is back in service unasked", id);
  }
  return {};
}

// A request may leave it to the controller's very next decision.
Result<> OperationCheck::check_drained(const Image& image) {
  auto earlier = std::exchange(unrelieved_, {});
  if (image.cluster().controller_epoch != last_.cluster().controller_epoch) earlier.clear();
  image.for_each_partition([&](const PartitionRecord& record) {
    if (record.leader && image.is_drained(*record.leader) &&
        std::ranges::any_of(record.isr,
                            [&](NodeId id) { return could_lead_instead(image, record, id); }))
      unrelieved_[record.id] = record.epoch;
  });
  for (const auto& entry : unrelieved_) {
    if (contains(earlier, entry))
      return failure("a drained broker goes on leading {}, although another could",
                     image.name_of(entry.first));
  }
  return {};
}

Result<> OperationCheck::settled() const {
  if (const OperationRecord* operation = running_operation(last_))
    return failure("an operation stands at move {} of {}", operation->settled,
                   last_.planned_moves().size());
  if (!unrelieved_.empty())
    return failure("a drained broker leads {}", last_.name_of(unrelieved_.begin()->first));
  return {};
}

}  // namespace paceline::sim
