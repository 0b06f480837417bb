#include "inspection/latencies.h"

#include <algorithm>

namespace paceline {
namespace {

void add_to(Latencies& sum, const Latencies& part) {
  sum.counts.resize(std::max(sum.counts.size(), part.counts.size()));
  for (std::size_t i = 0; i < part.counts.size(); ++i) sum.counts[i] += part.counts[i];
  sum.total_micros += part.total_micros;
}

}  // namespace

void observe(Latencies& latencies, Duration took) {
  latencies.counts.resize(latency_bounds.size() + 1);
  const auto bucket = std::ranges::lower_bound(latency_bounds, took) - latency_bounds.begin();
  ++latencies.counts[static_cast<std::size_t>(bucket)];
  latencies.total_micros += took.count();
}

Latencies& latencies_of_request(BrokerTotals& totals, std::int16_t key) {
  auto found = std::ranges::lower_bound(totals.requests, key, {}, &BrokerTotals::Request::key);
  if (found == totals.requests.end() || found->key != key)
    found = totals.requests.insert(found, {key});
  return found->latencies;
}

void add_to(BrokerTotals& sum, const BrokerTotals& part) {
  sum.bytes_in += part.bytes_in;
  sum.records_in += part.records_in;
  sum.bytes_out += part.bytes_out;
  sum.damage_found += part.damage_found;
  sum.repairs += part.repairs;
  sum.transactions_committed += part.transactions_committed;
  sum.transactions_aborted += part.transactions_aborted;
  sum.transactions_timed_out += part.transactions_timed_out;
  add_to(sum.appends, part.appends);
  add_to(sum.flushes, part.flushes);
  add_to(sum.cold_reads, part.cold_reads);
  for (const auto& [key, latencies] : part.requests)
    add_to(latencies_of_request(sum, key), latencies);
}

}  // namespace paceline
