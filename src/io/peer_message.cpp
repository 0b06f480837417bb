#include "io/peer_message.h"

#include "base/text.h"

namespace paceline {

HelloReply answer_hello(const Hello& hello, NodeId self,
                        const std::optional<std::string>& cluster_id) {
  HelloReply reply{.version = std::min(hello.newest_version, newest_peer_version),
                   .cluster_id = cluster_id,
                   .node = self};
  if (reply.version < std::max(hello.oldest_version, oldest_peer_version)) {
    reply.refusal =
        fmt::format("node {} speaks versions {} to {} between nodes, and node {} speaks {} to {}",
                    self, oldest_peer_version, newest_peer_version, hello.node,
                    hello.oldest_version, hello.newest_version);
  } else if (hello.cluster_id && cluster_id && hello.cluster_id != cluster_id) {
    reply.refusal = fmt::format("node {} belongs to cluster {}, and node {} to cluster {}", self,
                                *cluster_id, hello.node, printable(*hello.cluster_id));
  }
  return reply;
}

}  // namespace paceline
