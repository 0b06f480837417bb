#include "sim/faults/node_faults.h"

#include "base/ranges.h"
#include "sim/run/choose.h"

namespace paceline::sim {
namespace {

// Two clocks then differ by less than the day after which an idle producer is forgotten.
constexpr Duration largest_clock_error = 10h;

}  // namespace

NodeFaults::NodeFaults(FaultContext& context, DamageLimit& limit)
    : context_(context), limit_(limit), random_(context.random) {
  for (SimNode& node : context.cluster.nodes()) {
    // Not at once, since it would only meet the same fault again.
    node.on_forced_exit = [this, &node] {
      context_.stage.world.after(200ms, [this, &node] { restart_later(node); });
    };
  }
}

void NodeFaults::stop_abruptly(SimNode& node, Crash how) {
  how == Crash::power_cut&& limit_.claim_cache(node) ? node.cut_power() : node.kill();
}

void NodeFaults::crash(SimNode& node, Crash how) {
  stop_abruptly(node, how);
  restart_later(node);
}

void NodeFaults::crash_soon(SimNode& node, Crash how) {
  if (!node.is_running() || random_.one_in(2)) return crash(node, how);
  node.crash_after_disk_changes(random_.below(30), [this, &node, how] { crash(node, how); });
}

// Start-up and shutdown are short and full of disk work, so chance alone would seldom strike there.
void NodeFaults::restart_later(SimNode& node) {
  context_.after_outage([this, &node] {
    node.start();
    if (!context_.healed && random_.one_in(10)) crash_soon(node, Crash::power_cut);
  });
}

void NodeFaults::terminate(SimNode& node) {
  node.terminate([this, &node] {
    !context_.healed&& random_.one_in(3) ? crash(node, Crash::power_cut) : restart_later(node);
  });
  if (!random_.one_in(8)) return;
  node.crash_after_disk_changes(random_.below(30),
                                [this, &node] { crash(node, Crash::power_cut); });
}

void NodeFaults::pause(SimNode& node) {
  node.pause();
  context_.after_outage([&node] { node.resume(); });
}

void NodeFaults::jump_clock(Host& host) {
  const Duration size = any_scale(random_, 1s, largest_clock_error);
  const Duration error = random_.one_in(2) ? size : -size;
  context_.stage.timeline.note("the clock of {} is off by {} ms", host.name(), to_millis(error));
  host.set_clock_error(error);
  if (random_.one_in(4)) return;
  context_.after(context_.draw_outage(), [this, &host] {
    context_.stage.timeline.note("the clock of {} is right again", host.name());
    host.set_clock_error({});
  });
}

void NodeFaults::take_down(SimNode& node, Task while_down) {
  Task then = [this, &node, while_down = std::move(while_down)]() mutable {
    if (!context_.healed) while_down();
    restart_later(node);
  };
  if (node.is_serving() && random_.one_in(2)) return node.terminate(std::move(then));
  stop_abruptly(node, random_.one_in(4) ? Crash::power_cut : Crash::kill);
  then();
}

void NodeFaults::restart(SimNode& node) {
  if (node.is_serving() && random_.one_in(2)) return node.terminate([&node] { node.start(); });
  node.kill();
  node.start();
}

void NodeFaults::wipe(SimNode& node, const std::vector<std::string>& directories) {
  for (const std::string& directory : directories) {
    const bool holds_quorum_file =
        node.plan().is_controller && directory == node.plan().metadata_directory();
    if (holds_quorum_file && !limit_.may_lose_quorum_file(node)) continue;
    if (contains(node.log_directories(), directory) && !limit_.claim_for_wipe(node)) continue;
    node.wipe(directory);
  }
}

}  // namespace paceline::sim
