#include "quorum/raft_core.h"

#include "base/marks.h"
#include "quorum/libraft.h"

// Who frees what, in cowsql/raft 0.22: a run of entries has one `batch` allocation, which is ours
// to free if the step returns those entries in its update, and otherwise the library's. It never
// reads a command's data, so the batch is a token and the data stays in our own buffers. A
// configuration passed in an event becomes the library's.

namespace paceline {
namespace {

static_assert(raw(EntryKind::command) == RAFT_COMMAND && raw(EntryKind::barrier) == RAFT_BARRIER &&
              raw(EntryKind::configuration) == RAFT_CHANGE);

constexpr raft_index configuration_index = 1;  // The voters never change.

raft_id raft_id_of(NodeId node) { return static_cast<raft_id>(raw(node)) + 1; }  // 0 means none.
NodeId node_of(raft_id id) { return static_cast<NodeId>(id - 1); }
raft_index to_raft(std::int64_t number) { return static_cast<raft_index>(number); }
std::int64_t from_raft(raft_index number) { return static_cast<std::int64_t>(number); }
unsigned raft_millis(Duration duration) { return static_cast<unsigned>(to_millis(duration)); }

void check(int status, std::string_view action) {
  INVARIANT(status == 0, "raft could not {}: {}", action, raft_strerror(status));
}

// The library wants distinct addresses but never uses them. Real ones come from the settings.
std::string address_of(NodeId node) { return fmt::format("{}", node); }

raft_configuration configuration_of(const VoterState& voter) {
  raft_configuration configuration;
  raft_configuration_init(&configuration);
  for (const Founder& founder : voter.founders) {
    check(raft_configuration_add(&configuration, raft_id_of(founder.node),
                                 address_of(founder.node).c_str(), RAFT_VOTER),
          "add a voter");
  }
  return configuration;
}

raft_snapshot_metadata metadata_of(const QuorumLog& log) {
  INVARIANT(log.snapshot, "there is no snapshot");
  return {to_raft(log.snapshot->index), to_raft(log.snapshot->term), configuration_of(log.voter),
          configuration_index};
}

raft_entry entry_of(const QuorumEntry& entry, void* batch) {
  return {to_raft(entry.term),
          static_cast<raft_entry_type>(entry.kind),
          {entry.data.writable().data(), entry.data.size()},
          batch};
}

Bytes copy_of(const raft_buffer& buffer) {
  return Bytes::copy_of({static_cast<const std::uint8_t*>(buffer.base), buffer.len});
}

raft_event event_of(raft_event_type type) {
  raft_event event;
  std::memset(&event, 0, sizeof event);
  event.type = type;
  return event;
}

}  // namespace

void RaftCore::bootstrap(QuorumLog& log) {
  raft_configuration configuration = configuration_of(log.voter);
  raft_buffer encoded{};
  check(raft_configuration_encode(&configuration, &encoded), "encode the voters");
  log.entries = {{1, EntryKind::configuration, copy_of(encoded)}};
  log.voter.term = std::max<std::int64_t>(log.voter.term, 1);
  raft_free(encoded.base);
  raft_configuration_close(&configuration);
}

RaftCore::RaftCore(NodeId self, QuorumLog& log, Duration heartbeat, Duration election_timeout,
                   std::uint32_t seed, Instant now)
    : log_(log), raft_(std::make_unique<raft>()) {
  check(raft_init(raft_.get(), nullptr, nullptr, raft_id_of(self), address_of(self).c_str()),
        "start");
  raft_seed(raft_.get(), seed);
  raft_set_pre_vote(raft_.get(), true);
  raft_set_heartbeat_timeout(raft_.get(), raft_millis(heartbeat));
  raft_set_election_timeout(raft_.get(), raft_millis(election_timeout));
  raft_set_install_snapshot_timeout(raft_.get(), raft_millis(4 * election_timeout));
  start(now);
}

RaftCore::~RaftCore() { raft_close(raft_.get(), nullptr); }

void RaftCore::start(Instant now) {
  log_.drop_through(log_.snapshot_index());
  std::vector<raft_entry> entries;
  entries.reserve(log_.entries.size());
  for (const QuorumEntry& entry : log_.entries) entries.push_back(entry_of(entry, nullptr));
  raft_snapshot_metadata metadata{};
  if (log_.snapshot) metadata = metadata_of(log_);

  raft_event event = event_of(RAFT_START);
  event.start = {to_raft(log_.voter.term),
                 log_.voter.voted_for ? raft_id_of(*log_.voter.voted_for) : 0,
                 log_.snapshot ? &metadata : nullptr,
                 to_raft(log_.first_index),
                 entries.data(),
                 static_cast<unsigned>(entries.size())};
  step(event, now);
}

bool RaftCore::is_leader() const { return raft_state(raft_.get()) == RAFT_LEADER; }
std::int64_t RaftCore::commit_index() const { return from_raft(raft_commit_index(raft_.get())); }
std::int64_t RaftCore::stored_index() const { return from_raft(raft_->last_stored); }

std::optional<NodeId> RaftCore::leader() const {
  raft_id id = 0;
  const char* address = nullptr;
  raft_leader(raft_.get(), &id, &address);
  return id == 0 ? std::nullopt : std::optional{node_of(id)};
}

void RaftCore::set_election_timeout(Duration timeout) {
  if (raft_->election_timeout != raft_millis(timeout))
    raft_set_election_timeout(raft_.get(), raft_millis(timeout));
}

void RaftCore::step(raft_event& event, Instant now) {
  event.time = to_raft(to_millis(now.time_since_epoch()));
  raft_update update{};
  check(raft_step(raft_.get(), &event, &update), "take a step");
  absorb(update);
}

void RaftCore::absorb(const raft_update& update) {
  const auto has = [&](unsigned flag) { return (update.flags & flag) != 0; };
  if (has(RAFT_UPDATE_CURRENT_TERM) || has(RAFT_UPDATE_VOTED_FOR)) {
    const raft_id vote = raft_voted_for(raft_.get());
    log_.voter.term = from_raft(raft_current_term(raft_.get()));
    log_.voter.voted_for = vote == 0 ? std::nullopt : std::optional{node_of(vote)};
    effects_.voter_changed = true;
  }
  if (has(RAFT_UPDATE_ENTRIES)) {
    const std::int64_t first = from_raft(update.entries.index);
    INVARIANT(first > log_.snapshot_index() && first <= log_.last_index() + 1, "raft wrote at {}",
              first);
    log_.drop_from(first);
    for (const raft_entry& entry : std::span{update.entries.batch, update.entries.n}) {
      log_.entries.push_back(
          {from_raft(entry.term), static_cast<EntryKind>(entry.type), copy_of(entry.buf)});
    }
    raft_free(update.entries.batch[0].batch);
    effects_.entries_changed_from = std::min(first, effects_.entries_changed_from.value_or(first));
  }
  if (has(RAFT_UPDATE_SNAPSHOT)) {
    raft_snapshot_metadata metadata = update.snapshot.metadata;
    log_.start_over_at(
        {from_raft(metadata.index), from_raft(metadata.term), copy_of(update.snapshot.chunk)});
    raft_free(update.snapshot.chunk.base);
    raft_configuration_close(&metadata.configuration);
    installing_ = effects_.snapshot_changed = true;
  }
  if (!has(RAFT_UPDATE_MESSAGES)) return;
  for (const raft_message& message : std::span{update.messages.batch, update.messages.n}) {
    effects_.messages.emplace_back(node_of(message.server_id), translate(message));
  }
}

RaftMessage RaftCore::translate(const raft_message& message) const {
  const auto version = [](const auto& body) { return static_cast<std::int8_t>(body.version); };
  const auto small = [](unsigned short number) { return static_cast<std::int16_t>(number); };
  RaftMessage out;
  if (message.type == RAFT_REQUEST_VOTE) {
    const auto& m = message.request_vote;
    out.vote_request = {version(m),
                        from_raft(m.term),
                        from_raft(m.last_log_index),
                        from_raft(m.last_log_term),
                        m.disrupt_leader,
                        m.pre_vote};
  } else if (message.type == RAFT_REQUEST_VOTE_RESULT) {
    const auto& m = message.request_vote_result;
    out.vote_reply = {version(m), from_raft(m.term), m.vote_granted,
                      m.pre_vote, small(m.features), small(m.capacity)};
  } else if (message.type == RAFT_APPEND_ENTRIES) {
    const auto& m = message.append_entries;
    AppendRequest request{version(m), from_raft(m.term), from_raft(m.prev_log_index),
                          from_raft(m.prev_log_term), from_raft(m.leader_commit)};
    for (unsigned i = 1; i <= m.n_entries; ++i)
      request.entries.push_back(log_.at(request.previous_index + i));
    out.append_request = std::move(request);
  } else if (message.type == RAFT_APPEND_ENTRIES_RESULT) {
    const auto& m = message.append_entries_result;
    out.append_reply = {
        version(m),        from_raft(m.term), from_raft(m.rejected), from_raft(m.last_log_index),
        small(m.features), small(m.capacity)};
  } else {
    INVARIANT(message.type == RAFT_INSTALL_SNAPSHOT && log_.snapshot,
              "raft sent an unexpected message");
    const auto& m = message.install_snapshot;
    out.install_request = {version(m), from_raft(m.term), *log_.snapshot};
  }
  return out;
}

void RaftCore::tick(Instant now) {
  raft_event event = event_of(RAFT_TIMEOUT);
  step(event, now);
}

void RaftCore::deliver(NodeId from, raft_message& message, Instant now) {
  const std::string address = address_of(from);
  message.server_id = raft_id_of(from);
  message.server_address = address.c_str();
  raft_event event = event_of(RAFT_RECEIVE);
  event.receive.message = &message;
  step(event, now);
}

void RaftCore::receive(NodeId from, RaftMessage message, Instant now) {
  if (message.append_request) return receive_append(from, std::move(*message.append_request), now);
  if (message.append_reply) return receive_append_reply(from, *message.append_reply, now);
  if (message.install_request) return receive_install(from, *message.install_request, now);
  raft_message in{};
  if (const auto& request = message.vote_request) {
    in.type = RAFT_REQUEST_VOTE;
    in.request_vote = {static_cast<unsigned char>(request->version),
                       to_raft(request->term),
                       raft_id_of(from),
                       to_raft(request->last_index),
                       to_raft(request->last_term),
                       request->disrupt_leader,
                       request->pre_vote};
  } else if (const auto& reply = message.vote_reply) {
    in.type = RAFT_REQUEST_VOTE_RESULT;
    in.request_vote_result = {static_cast<unsigned char>(reply->version),
                              to_raft(reply->term),
                              reply->granted,
                              reply->pre_vote,
                              static_cast<unsigned short>(reply->features),
                              static_cast<unsigned short>(reply->capacity)};
  } else {
    return;
  }
  deliver(from, in, now);
  if (message.vote_request) correct_term_of_refusal();
}

// The library answers a pre-vote with the asker's own term. A voter with the best log but an old
// term would then be refused for ever, and never learn why, while no other could win.
void RaftCore::correct_term_of_refusal() {
  if (effects_.messages.empty()) return;
  if (auto& reply = effects_.messages.back().second.vote_reply; reply && !reply->granted)
    reply->term = std::max(reply->term, log_.voter.term);
}

// The library leaves this field unset when it answers an older term. If the sender has meanwhile
// won the newer term, it would take the garbage for progress.
void RaftCore::neutralise_reply_if_stale(std::int64_t request_term) {
  if (request_term >= log_.voter.term || effects_.messages.empty()) return;
  if (auto& reply = effects_.messages.back().second.append_reply) {
    reached(Mark::quorum_stale_reply_neutralised);
    reply->last_index = 0;
  }
}

void RaftCore::receive_append(NodeId from, AppendRequest request, Instant now) {
  // The library cannot match an append that starts inside its snapshot, and would refuse it for
  // ever.
  if (log_.snapshot && request.term >= log_.voter.term &&
      request.previous_index < log_.snapshot->index) {
    reached(Mark::quorum_append_trimmed_to_snapshot);
    const auto covered =
        std::min(log_.snapshot->index - request.previous_index, std::ssize(request.entries));
    request.entries.erase(request.entries.begin(), request.entries.begin() + covered);
    request.previous_index = log_.snapshot->index;
    request.previous_term = log_.snapshot->term;
  }
  // Otherwise the library can move its commit index backwards.
  if (const std::int64_t last = request.previous_index + std::ssize(request.entries);
      request.commit_index > last) {
    reached(Mark::quorum_commit_capped);
    request.commit_index = last;
  }
  void* batch = request.entries.empty() ? nullptr : raft_malloc(1);
  std::vector<raft_entry> entries;
  entries.reserve(request.entries.size());
  for (const QuorumEntry& entry : request.entries) entries.push_back(entry_of(entry, batch));

  raft_message in{.type = RAFT_APPEND_ENTRIES};
  in.append_entries = {static_cast<unsigned char>(request.version),
                       to_raft(request.term),
                       to_raft(request.previous_index),
                       to_raft(request.previous_term),
                       to_raft(request.commit_index),
                       entries.data(),
                       static_cast<unsigned>(entries.size())};
  deliver(from, in, now);
  neutralise_reply_if_stale(request.term);
}

void RaftCore::receive_append_reply(NodeId from, AppendReply reply, Instant now) {
  raft_index match = 0;
  // A delayed rejection would make the library send from below what the peer is known to hold.
  if (reply.rejected > 0 && reply.term == log_.voter.term && is_leader() &&
      raft_match_index(raft_.get(), raft_id_of(from), &match) == 0) {
    if (reply.rejected <= from_raft(match)) return reached(Mark::quorum_stale_rejection_dropped);
    reply.last_index = std::max(reply.last_index, from_raft(match));
  }
  raft_message in{.type = RAFT_APPEND_ENTRIES_RESULT};
  in.append_entries_result = {static_cast<unsigned char>(reply.version),
                              to_raft(reply.term),
                              to_raft(reply.rejected),
                              to_raft(reply.last_index),
                              static_cast<unsigned short>(reply.features),
                              static_cast<unsigned short>(reply.capacity)};
  deliver(from, in, now);
}

void RaftCore::receive_install(NodeId from, const InstallRequest& request, Instant now) {
  if (installing_) return;  // The library would leak it.
  const QuorumSnapshot& snapshot = request.snapshot;
  const raft_buffer data{raft_malloc(snapshot.data.size() + 1), snapshot.data.size()};
  std::ranges::copy(snapshot.data.view(), static_cast<std::uint8_t*>(data.base));
  raft_message in{.type = RAFT_INSTALL_SNAPSHOT};
  in.install_snapshot = {static_cast<unsigned char>(request.version),
                         to_raft(request.term),
                         to_raft(snapshot.index),
                         to_raft(snapshot.term),
                         configuration_of(log_.voter),
                         configuration_index,
                         data};
  deliver(from, in, now);
  neutralise_reply_if_stale(request.term);
}

std::optional<std::int64_t> RaftCore::submit(EntryKind kind, const Bytes& data, Instant now) {
  if (!is_leader()) return std::nullopt;
  raft_entry entry = entry_of({log_.voter.term, kind, data}, raft_malloc(1));
  raft_event event = event_of(RAFT_SUBMIT);
  event.submit = {&entry, 1};
  step(event, now);
  return log_.last_index();
}

void RaftCore::on_entries_stored(std::int64_t through, Instant now) {
  if (installing_ || through <= stored_index()) return;
  raft_event event = event_of(RAFT_PERSISTED_ENTRIES);
  event.persisted_entries.index = to_raft(through);
  step(event, now);
}

void RaftCore::on_snapshot_stored(Instant now) {
  if (!std::exchange(installing_, false)) return;
  reached(Mark::quorum_snapshot_installed);
  raft_event event = event_of(RAFT_PERSISTED_SNAPSHOT);
  event.persisted_snapshot = {metadata_of(log_), 0, true};
  step(event, now);
}

void RaftCore::take_snapshot(std::int64_t index, Bytes data, std::int64_t trailing, Instant now) {
  INVARIANT(index <= stored_index() && !installing_, "a snapshot of entries that are not stored");
  log_.snapshot = {index, log_.at(index).term, std::move(data)};
  raft_event event = event_of(RAFT_SNAPSHOT);
  event.snapshot = {metadata_of(log_), static_cast<unsigned>(trailing)};
  step(event, now);
  log_.drop_through(index - trailing);
  effects_.snapshot_changed = true;
}

}  // namespace paceline
