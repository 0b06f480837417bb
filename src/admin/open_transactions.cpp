#include "admin/open_transactions.h"

#include "base/ranges.h"

namespace paceline {
namespace {

std::int64_t age_at(Timestamp now, Timestamp began_at) {
  return began_at < Timestamp{0} ? 0 : std::max<std::int64_t>(raw(now) - raw(began_at), 0);
}

bool has_heard_every_coordinator(const ClusterStatus& status) {
  const Topic* topic = find_transactions_topic(status.image);
  return topic != nullptr &&
         std::ranges::all_of(partitions_by_name(status.image, topic), [&](const auto* record) {
           const ReplicaStatus* log = status.leader(record->id);
           return log != nullptr && log->leads && log->leader_epoch == record->leader_epoch &&
                  !status.answers.at(*record->leader).is_loading_transactions;
         });
}

std::vector<TransactionView> coordinated_transactions(const ClusterStatus& status) {
  std::map<ProducerId, TransactionView> views;
  for (const auto& [broker, answer] : status.answers) {
    for (const TransactionStatus& listed : answer.transactions) {
      TransactionView& view = views[listed.producer];
      // A deposed coordinator may not know it yet. The one with the newest metadata is believed.
      if (view.coordinator && status.answers.at(*view.coordinator).index >= answer.index) continue;
      view = {listed.producer, age_at(answer.time, listed.began_at), &listed, broker};
      for (const PartitionId partition : listed.partitions) {
        if (const PartitionRecord* record = status.image.find_partition(partition))
          view.parts.push_back({record});
      }
    }
  }
  std::vector<TransactionView> list;
  list.reserve(views.size());
  for (auto& [producer, view] : views) list.push_back(std::move(view));
  return list;
}

Json part_report(const ClusterStatus& status, const TransactionView::Part& part) {
  const PartitionId id = part.record->id;
  return {{"topic", status.image.find_topic(id.topic)->name},
          {"partition", id.index},
          {"first_offset", part.first},
          {"high_watermark", field_of(status.leader(id), &ReplicaStatus::high_watermark)}};
}

}  // namespace

std::optional<std::string> TransactionView::id(const IdFilter& may_name) const {
  if (coordinated == nullptr || coordinated->id.empty() || !may_name(coordinated->id))
    return std::nullopt;
  return coordinated->id;
}

std::string_view TransactionView::state() const {
  if (coordinated != nullptr) return coordinated->state;
  return is_hung ? "Hung" : "Unknown";
}

std::vector<TransactionView> open_transactions(const ClusterStatus& status) {
  std::vector<TransactionView> views = coordinated_transactions(status);
  std::map<std::pair<ProducerId, PartitionId>, std::optional<Offset>*> expected;
  for (TransactionView& view : views) {
    for (auto& part : view.parts) expected[{view.producer, part.record->id}] = &part.first;
  }
  std::vector<TransactionView> strays;
  for (const auto& [broker, answer] : status.answers) {
    for (const ReplicaStatus& log : answer.replicas) {
      if (log.oldest_transactions.empty() || status.leader(log.partition) != &log) continue;
      for (const OpenTransaction& open : log.oldest_transactions) {
        if (const auto* first = find_in(expected, std::pair{open.producer, log.partition})) {
          **first = open.first;
          continue;
        }
        strays.push_back({.producer = open.producer,
                          .age_ms = age_at(answer.time, open.began_at),
                          .is_hung = status.hung.contains({log.partition, open.first}),
                          .parts = {{status.image.find_partition(log.partition), open.first}}});
      }
    }
  }
  std::ranges::move(strays, std::back_inserter(views));
  std::ranges::stable_sort(views, std::greater{}, &TransactionView::age_ms);
  return views;
}

std::set<TransactionStart> disowned_transactions(const ClusterStatus& status, Duration patience) {
  std::set<TransactionStart> disowned;
  if (!has_heard_every_coordinator(status)) return disowned;
  for (const TransactionView& view : open_transactions(status)) {
    // A younger one may have begun after its coordinator answered.
    if (view.coordinated == nullptr && view.age_ms > to_millis(patience + 1s))
      disowned.insert({view.parts.front().record->id, *view.parts.front().first});
  }
  return disowned;
}

Json transactions_report(const ClusterStatus& status, Page page, const IdFilter& may_name) {
  constexpr Page shown_parts{.limit = 100};
  return page.report(
      "transactions", open_transactions(status), [&](const TransactionView& view) -> Json {
        Json parts = shown_parts.report(
            "partitions", view.parts, [&](const auto& part) { return part_report(status, part); });
        return {{"id", view.id(may_name)},
                {"producer", view.producer},
                {"state", view.state()},
                {"age_ms", view.age_ms},
                {"timeout_ms", field_of(view.coordinated, &TransactionStatus::timeout_ms)},
                {"coordinator", view.coordinator},
                {"partition_count", view.parts.size()},
                {"partitions", std::move(parts["partitions"])}};
      });
}

}  // namespace paceline
