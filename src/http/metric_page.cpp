#include "http/metric_page.h"

#include <prometheus/text_serializer.h>
#include <limits>

#include "admin/wording.h"
#include "inspection/latencies.h"

namespace paceline {
namespace {

double in_seconds(Duration duration) { return std::chrono::duration<double>(duration).count(); }

// Prometheus drops a whole page over one label that is not UTF-8, or two samples that are alike.
std::string label_value(const std::string& text) {
  const bool is_ascii =
      std::ranges::all_of(text, [](char c) { return static_cast<std::uint8_t>(c) < 0x80; });
  return (is_ascii || is_utf8(text)) && !text.starts_with("hex:") ? text : "hex:" + in_hex(text);
}

}  // namespace

prometheus::ClientMetric& MetricPage::add(std::string_view name, std::string_view help,
                                          prometheus::MetricType type, const Labels& labels) {
  const auto [position, is_new] = positions_.try_emplace(name, families_.size());
  if (is_new) families_.push_back({fmt::format("paceline_{}", name), std::string{help}, type, {}});
  prometheus::ClientMetric& sample = families_[position->second].metric.emplace_back();
  sample.label.reserve(labels.size() + 1);
  sample.label.push_back({"node", node_});
  for (const auto& [label, value] : labels) sample.label.push_back({label, label_value(value)});
  return sample;
}

void MetricPage::counter(std::string_view name, std::string_view help, std::int64_t value,
                         const Labels& labels) {
  add(name, help, prometheus::MetricType::Counter, labels).counter.value =
      static_cast<double>(value);
}

void MetricPage::histogram(std::string_view name, std::string_view help, const Latencies& latencies,
                           const Labels& labels) {
  auto& sample = add(name, help, prometheus::MetricType::Histogram, labels).histogram;
  sample.sample_sum = in_seconds(Duration{latencies.total_micros});
  for (std::size_t i = 0; i <= latency_bounds.size(); ++i) {
    if (i < latencies.counts.size())
      sample.sample_count += static_cast<std::uint64_t>(latencies.counts[i]);
    sample.bucket.push_back({sample.sample_count, i < latency_bounds.size()
                                                      ? in_seconds(latency_bounds[i])
                                                      : std::numeric_limits<double>::infinity()});
  }
}

std::string MetricPage::text() const { return prometheus::TextSerializer{}.Serialize(families_); }

}  // namespace paceline
