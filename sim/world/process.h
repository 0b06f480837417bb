#pragma once

#include <memory>
#include <vector>

#include "sim/world/host.h"
#include "sim/world/sim_loop.h"

namespace paceline::sim {

// Loops that live and die together. Destroying it is kill -9: pending tasks are dropped, sockets
// are closed, and what was written to the disk stays in the host's page cache. Declare it before
// the objects that run on its loops, and never destroy it from one of its own tasks.
class Process {
 public:
  explicit Process(Host& host);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  Host& host() const { return host_; }
  Loop& add_loop();

  // As SIGSTOP: no task runs, while the host still accepts connections and fills buffers. If it is
  // paused in the middle of a task, what the rest of that task sends is lost.
  void pause() { paused_ = true; }
  void resume();
  bool is_paused() const { return paused_; }

  // A loop cannot notice a timer that is armed from outside its turns.
  void plan_next_turns();

 private:
  Host& host_;
  std::vector<std::unique_ptr<SimLoop>> loops_;
  bool paused_ = false;
};

}  // namespace paceline::sim
