// Frames between nodes: the handshake, replication, repair, Raft and a controller's replies.

#include "controller/messages.h"
#include "quorum/raft_messages.h"
#include "replication/reconcile.h"
#include "replication/repair.h"
#include "replication/transaction_calls.h"
#include "tests/fuzz/targets/input.h"

namespace paceline::fuzz {
namespace {

LogOutline own_log() {
  static const EpochHistory epochs(
      {{LeaderEpoch{1}, Offset{5}}, {LeaderEpoch{3}, Offset{20}}, {LeaderEpoch{6}, Offset{30}}});
  return {Offset{10}, Offset{40}, epochs};
}

template <typename Message>
void consume(const Message& /*message*/) {}

void consume(const Hello& hello) {
  const HelloReply reply = answer_hello(hello, NodeId{1}, "ours");
  check_round_trip(reply);
  INVARIANT(
      reply.refusal || (hello.cluster_id.value_or("ours") == "ours" &&
                        reply.version >= std::max(hello.oldest_version, oldest_peer_version) &&
                        reply.version <= std::min(hello.newest_version, newest_peer_version)),
      "a stranger was let in");
}

void consume(const FollowerUpdate& update) {
  const LogOutline log = own_log();
  for (const auto& follow : update.follows) {
    const auto verdict = judge_follower(log, follow);
    INVARIANT(verdict ? verdict->offset >= log.start && verdict->offset <= log.end
                      : follow.log_end >= log.start && follow.log_end <= log.end,
              "a follower would be fed from outside the log");
  }
}

void consume(const LeaderUpdate& update) {
  const LogOutline log = own_log();
  for (const auto& verdict : update.corrections) {
    if (!verdict.epoch) continue;
    const Offset cut = truncation_point(log, {*verdict.epoch, verdict.offset});
    INVARIANT(cut <= std::min(log.end, verdict.offset) &&
                  (cut <= log.start || log.epochs.epoch_at(cut - 1) <= verdict.epoch),
              "a cut at {} keeps what the leader lacks", cut);
  }
}

void run_peer(std::string_view input) {
  for (const Bytes& frame : pieces_of(input)) {
    if (holds<Hello>(frame) && frame.size() > max_handshake_size) continue;
    std::ignore =
        dispatch_peer_frame<Hello, HelloReply, FollowerUpdate, LeaderUpdate, RepairRequest,
                            RepairReply, EnlistRequest, MarkerRequest, TransactionReply,
                            RaftMessage, StatusRequest, VoterStatus, ControllerActive,
                            RegistrationRefused, MetadataUpdate, HeartbeatReply, CallReply>(
            frame, [](const auto& message) {
              check_round_trip(message);
              consume(message);
            });
  }
}

Seeds peer_seeds() {
  const Bytes data = bytes_of("data");
  return {
      frame_piece(Hello{.purpose = PeerPurpose::replication, .cluster_id = "ours"}),
      frame_piece(HelloReply{.refusal = "no", .cluster_id = "ours"}),
      frame_piece(FollowerUpdate{.unfollows = {1},
                                 .follows = {{.last_epoch = LeaderEpoch{3}, .log_end = Offset{25}}},
                                 .progress = {{.handle = 2}}}),
      frame_piece(LeaderUpdate{.corrections = {{.epoch = LeaderEpoch{4}, .offset = Offset{35}}},
                               .feeds = {{.records = Payload{data}}}}),
      frame_piece(RepairRequest{}) + frame_piece(RepairReply{.records = Payload{data}}),
      frame_piece(RaftMessage{.vote_request = VoteRequest{}, .vote_reply = VoteReply{}}),
      frame_piece(RaftMessage{.append_request = AppendRequest{.entries = {{.data = data}}},
                              .append_reply = AppendReply{}}),
      frame_piece(RaftMessage{.install_request = InstallRequest{.snapshot = {.data = data}}}),
      frame_piece(EnlistRequest{}) + frame_piece(MarkerRequest{}) + frame_piece(TransactionReply{}),
      frame_piece(StatusRequest{}) + frame_piece(VoterStatus{.founders = {{NodeId{1}}}}),
      frame_piece(ControllerActive{}) + frame_piece(RegistrationRefused{"no"}),
      frame_piece(MetadataUpdate{.delta = data}) + frame_piece(HeartbeatReply{}) +
          frame_piece(CallReply{.body = data})};
}

}  // namespace

const Target peer_target{"peer", run_peer, peer_seeds};

}  // namespace paceline::fuzz
