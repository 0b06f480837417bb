#pragma once

#include <functional>
#include <memory>

#include "io/loop.h"

namespace paceline {

using Connected = Callback<Result<std::unique_ptr<Socket>>>;

// Opens a connection and secures it. The attempt is given up when what it returns is destroyed,
// which `Connected` may do. If either end refuses the other, the code is permission_denied.
using Connector = std::function<std::shared_ptr<void>(Loop&, const Endpoint&, Connected)>;

// An empty connector opens a plain connection.
inline std::shared_ptr<void> connect_by(const Connector& connector, Loop& loop,
                                        const Endpoint& endpoint, Connected done) {
  if (connector) return connector(loop, endpoint, std::move(done));
  loop.connect(endpoint, std::move(done));
  return nullptr;
}

}  // namespace paceline
