#include "sim/faults/network_faults.h"

#include "base/ranges.h"
#include "base/text.h"
#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

std::string names_of(const std::vector<const Host*>& hosts) {
  std::vector<std::string> names;
  names.reserve(hosts.size());
  for (const Host* host : hosts) names.push_back(host->name());
  return join(names);
}

std::string on_port(std::optional<std::uint16_t> port) {
  return port ? fmt::format(" on port {}", *port) : "";
}

}  // namespace

Traffic Traffic::from_to(const std::vector<const Host*>& from, const std::vector<const Host*>& to,
                         std::optional<std::uint16_t> port) {
  Traffic traffic{.name =
                      fmt::format("from {} to {}{}", names_of(from), names_of(to), on_port(port))};
  for (const Host* sender : from) {
    for (const Host* receiver : to) traffic.routes.push_back({sender, receiver, port});
  }
  return traffic;
}

Traffic Traffic::between(const std::vector<const Host*>& one, const std::vector<const Host*>& other,
                         std::optional<std::uint16_t> port) {
  return {united(from_to(one, other, port).routes, from_to(other, one, port).routes),
          fmt::format("between {} and {}{}", names_of(one), names_of(other), on_port(port))};
}

std::vector<const Host*> hosts_of(const std::vector<SimNode*>& nodes) {
  std::vector<const Host*> hosts;
  hosts.reserve(nodes.size());
  for (const SimNode* node : nodes) hosts.push_back(&node->host());
  return hosts;
}

NetworkFaults::NetworkFaults(FaultContext& context)
    : context_(context), random_(context.random), network_(context.stage.world.network()) {
  for (const SimNode& node : context.cluster.nodes()) nodes_.push_back(&node.host());
  hosts_ = nodes_;
  for (const std::string& name : context.stage.plan.client_hosts) {
    hosts_.push_back(&context.stage.world.host(name));
  }
}

Traffic NetworkFaults::either_or_both_ways(const Host& host, const std::vector<const Host*>& others,
                                           std::optional<std::uint16_t> port) {
  if (random_.one_in(2)) return Traffic::between({&host}, others, port);
  return random_.one_in(2) ? Traffic::from_to({&host}, others, port)
                           : Traffic::from_to(others, {&host}, port);
}

void NetworkFaults::cut_link() {
  const Host& one = context_.victim().host();
  const Host* other = any_in(random_, hosts_);
  if (&one != other) block_for_a_while(either_or_both_ways(one, {other}));
}

// Clients may still reach it, and then a deposed leader goes on taking writes.
void NetworkFaults::isolate(const SimNode& node) {
  const Host* lonely = &node.host();
  block_for_a_while(
      either_or_both_ways(*lonely, without(random_.one_in(3) ? hosts_ : nodes_, {lonely})));
}

void NetworkFaults::split() {
  std::array<std::vector<const Host*>, 2> sides;
  for (const Host* host : hosts_) any_in(random_, sides).push_back(host);
  block_for_a_while(Traffic::between(sides[0], sides[1]));
}

// By port, so that controllers go on hearing it even if they share hosts with its followers.
void NetworkFaults::cut_off_leader() {
  const auto partition = context_.any_replicated_partition();
  if (!partition) return;
  const Host* leader = &context_.cluster.node(*partition->leader).host();
  std::vector<const Host*> others;
  for (const SimNode& node : context_.cluster.nodes()) {
    if (node.plan().is_broker && &node.host() != leader) others.push_back(&node.host());
  }
  block(either_or_both_ways(*leader, others, broker_port),
        context_.draw_outage() + random_.duration({}, 2s));
}

void NetworkFaults::slow_down() {
  const Host* slow = &context_.victim().host();
  const auto port =
      one_of<std::optional<std::uint16_t>>(random_, {std::nullopt, broker_port, controller_port});
  const std::vector<const Host*> others =
      without(random_.one_in(2) ? hosts_ : std::vector{any_in(random_, hosts_)}, {slow});
  Traffic traffic = either_or_both_ways(*slow, others, port);
  const Duration extra = any_scale(random_, 10ms, 2s);
  delay(std::move(traffic), extra, context_.draw_outage());
}

void NetworkFaults::reset_connections() {
  const Host& host = context_.victim().host();
  const auto one_in = random_.between<std::uint64_t>(1, 3);
  context_.stage.timeline.note("reset one in {} of the connections of {}", one_in, host.name());
  for (const Host* other : hosts_) network_.reset_connections(host, *other, one_in);
}

void NetworkFaults::block(Traffic traffic, Duration duration) {
  if (traffic.routes.empty()) return;
  context_.stage.timeline.note("block traffic {}", traffic.name);
  for (const Route& route : traffic.routes) network_.block(route);
  context_.after(duration, [this, traffic = std::move(traffic)] {
    context_.stage.timeline.note("unblock traffic {}", traffic.name);
    for (const Route& route : traffic.routes) network_.unblock(route);
  });
}

void NetworkFaults::delay(Traffic traffic, Duration extra, Duration duration) {
  if (traffic.routes.empty()) return;
  context_.stage.timeline.note("delay traffic {} by {} ms", traffic.name, to_millis(extra));
  for (const Route& route : traffic.routes) network_.delay(route, extra);
  context_.after(duration, [this, traffic = std::move(traffic)] {
    context_.stage.timeline.note("stop delaying traffic {}", traffic.name);
    for (const Route& route : traffic.routes) network_.delay(route, {});
  });
}

}  // namespace paceline::sim
