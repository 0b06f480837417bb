#include "admin/transaction_findings.h"

#include "admin/open_transactions.h"
#include "admin/wording.h"
#include "base/text.h"

namespace paceline {
namespace {

// Producers' default timeout.
constexpr std::int64_t long_transaction_ms = 60'000;

std::string effect_of(const TransactionView::Part& part) {
  return fmt::format("read_committed consumers of partition {} cannot pass offset {}",
                     part.record->id.index, *part.first);
}

Finding hung_finding(const TransactionView& view, const TransactionView::Part& part,
                     const Topic& topic, std::string_view servers) {
  return {"hung_transaction", Severity::critical, topic.name,
          fmt::format("no coordinator knows the open transaction of producer {}, so {}",
                      view.producer, effect_of(part)),
          fmt::format("kafka-transactions.sh --bootstrap-server {} abort --topic {} --partition {} "
                      "--start-offset {}",
                      servers, shell_word(topic.name), part.record->id.index, *part.first)};
}

std::string way_to_end(const TransactionView& view, const std::optional<std::string>& id,
                       const Topic& topic, std::string_view servers) {
  if (view.coordinated == nullptr)
    return fmt::format(
        "its coordinator does not answer; see: paceline cluster status --bootstrap-server {}",
        servers);
  if (view.state() != "Ongoing")
    return fmt::format(
        "it is decided, and ends once the partition takes writes; see: paceline explain "
        "--bootstrap-server {} --topic {}",
        servers, shell_word(topic.name));
  // What is printed of any other would name a different id.
  const bool can_be_typed = id && printable(*id) == *id;
  return fmt::format(
      "kafka-transactions.sh --bootstrap-server {} forceTerminateTransaction --transactionalId={}",
      servers, can_be_typed ? shell_word(*id) : "ID");
}

}  // namespace

// Each that hangs needs a command of its own. Of a topic's others the oldest stands for all.
std::map<Uuid, std::vector<Finding>> transaction_findings(const ClusterStatus& status,
                                                          std::string_view servers,
                                                          const IdFilter& may_name) {
  std::map<Uuid, std::vector<Finding>> findings;
  std::set<Uuid> with_long_one;
  for (const TransactionView& view : open_transactions(status)) {
    for (const TransactionView::Part& part : view.parts) {
      if (!part.first) continue;
      const Topic& topic = *status.image.find_topic(part.record->id.topic);
      if (view.is_hung) {
        findings[topic.id].push_back(hung_finding(view, part, topic, servers));
      } else if (view.age_ms > long_transaction_ms && with_long_one.insert(topic.id).second) {
        const auto id = view.id(may_name);
        findings[topic.id].push_back(
            {"long_transaction", Severity::warning, topic.name,
             fmt::format("the transaction of {} has been open for {}, so {}",
                         id ? quoted(*id) : fmt::format("producer {}", view.producer),
                         millis_in_words(view.age_ms), effect_of(part)),
             way_to_end(view, id, topic, servers)});
      }
    }
  }
  return findings;
}

}  // namespace paceline
