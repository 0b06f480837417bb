#pragma once

#include <prometheus/metric_family.h>
#include <map>
#include <string>
#include <vector>

#include "inspection/inspect_broker.h"

namespace paceline {

using Labels = std::vector<std::pair<const char*, std::string>>;

// Gathers one node's samples, and writes them in Prometheus's text format.
class MetricPage {
 public:
  explicit MetricPage(NodeId node) : node_(std::to_string(raw(node))) {}

  // Names get the prefix "paceline_". Names and help must be literals.
  void gauge(std::string_view name, std::string_view help, auto value, const Labels& labels = {}) {
    add(name, help, prometheus::MetricType::Gauge, labels).gauge.value = static_cast<double>(value);
  }
  void counter(std::string_view name, std::string_view help, std::int64_t value,
               const Labels& labels = {});
  void histogram(std::string_view name, std::string_view help, const Latencies& latencies,
                 const Labels& labels);

  std::string text() const;

 private:
  prometheus::ClientMetric& add(std::string_view name, std::string_view help,
                                prometheus::MetricType type, const Labels& labels);

  std::string node_;
  std::vector<prometheus::MetricFamily> families_;
  std::map<std::string_view, std::size_t> positions_;
};

}  // namespace paceline
