#include "quorum/quorum.h"

#include "base/marks.h"
#include "base/text.h"
#include "quorum/formation.h"
#include "storage/batch_cursor.h"

namespace paceline {
namespace {

constexpr int heartbeats_per_election_timeout = 5;
constexpr Duration hurried_election_timeout = 40ms;
constexpr std::size_t most_held_messages = 256;

}  // namespace

Quorum::Quorum(Loop& loop, Disk& disk, Logger& logger, const NodeSettings& settings,
               Connector connector, Random& random, QuorumHandler& handler)
    : loop_(loop),
      logger_(logger),
      settings_(settings),
      connector_(std::move(connector)),
      random_(random),
      handler_(handler),
      normal_election_timeout_(settings.layers().millis("controller.quorum.election.timeout.ms")),
      snapshot_interval_(settings.layers().number("metadata.log.max.records.between.snapshots")),
      file_(std::make_shared<QuorumFile>(disk, settings.metadata_directory)),
      tick_(loop, [this] { tick(); }),
      write_again_(loop, [this] { write(); }),
      explain_wait_(loop, [this] { explain_wait(); }) {}

void Quorum::explain_wait() {
  if (!log_.voter.founders.empty()) return;
  logger_.warn("{} until it has heard from the other voters; {} of {} have answered",
               log_.voter.origin ? "this controller cannot begin a new quorum"
                                 : "this controller's log is empty, so it cannot vote",
               statuses_.size(), voter_count() - 1);
  explain_wait_.arm(30s);
}

Result<> Quorum::start() {
  auto opened = file_->open(random_);
  if (!opened && is_damage(opened.error()) && voter_count() >= 3) {
    reached(Mark::quorum_damaged_log_set_aside);
    logger_.error("{}; it is set aside, and the log will be copied from the other controllers",
                  opened.error().message);
    opened = file_->replace_damaged(random_);
  }
  log_ = TRY(std::move(opened));
  TRY(check_voters());
  VoterLinksHandler& self = *this;
  links_.emplace(loop_, settings_, connector_, self);
  wants_new_core_ = !log_.voter.founders.empty();
  explain_wait_.arm(3s);
  tick_.arm({});
  return {};
}

bool Quorum::is_voter(NodeId node) const {
  return std::ranges::count(log_.voter.founders, node, &Founder::node) > 0;
}

Result<> Quorum::check_voters() const {
  const auto& founders = log_.voter.founders;
  const auto is_known = [&](const VoterAddress& voter) { return !voter.id || is_voter(*voter.id); };
  if (founders.empty() || (founders.size() == voter_count() && is_voter(settings_.id) &&
                           std::ranges::all_of(settings_.voters, is_known))) {
    return {};
  }
  std::vector<NodeId> ids;
  ids.reserve(founders.size());
  for (const Founder& founder : founders) ids.push_back(founder.node);
  return failure(
      "this cluster was formed with the voters [{}], and controller.quorum.voters cannot name "
      "others until `paceline controllers grow` or `restore` has been run",
      join(ids));
}

void Quorum::accept(const Hello& hello, std::unique_ptr<Socket> socket) {
  if (links_) links_->accept(hello, std::move(socket));
}

VoterStatus Quorum::own_status() const {
  return {log_.voter.disk, log_.voter.founders, log_.voter.term, log_.voter.may_vote,
          log_.voter.origin};
}

void Quorum::on_status(NodeId from, const VoterStatus& status) {
  const auto known = statuses_.find(from);
  const bool is_new_disk = known == statuses_.end() || known->second.disk != status.disk;
  const bool is_news = is_new_disk || known->second.origin != status.origin ||
                       known->second.founders != status.founders;
  if (from != settings_.id) statuses_[from] = status;
  if (is_of_another_quorum(status, log_.voter.origin) &&
      (log_.voter.origin || !log_.voter.founders.empty())) {
    if (is_news) on_other_quorum(from, status);
    return;
  }
  const bool is_founder = std::ranges::count(log_.voter.founders, Founder{from, status.disk}) > 0;
  // A leader would go on counting what the old disk had stored, and only a new reign forgets that.
  if (is_new_disk && !is_founder && !status.may_vote && core_ && core_->is_leader())
    wants_new_core_ = true;
  try_forming();
}

void Quorum::on_other_quorum(NodeId voter, const VoterStatus& status) {
  // A seed alone stops nobody: it may have been planted by mistake, beside a quorum that works.
  if (!status.founders.empty() &&
      first_index_of(status.origin) > first_index_of(log_.voter.origin)) {
    return handler_.on_failure({fmt::format(
        "controller {} belongs to a quorum that has replaced this controller's; run `paceline "
        "controllers reset` here, and start it again",
        voter)});
  }
  logger_.warn(
      "controller {} holds the log of another quorum, and is ignored; `paceline controllers "
      "reset` clears whichever of the two is not wanted",
      voter);
}

void Quorum::try_forming() {
  if (!log_.voter.founders.empty() || !links_ || !links_->has_found_self()) return;
  const auto voter =
      decide_formation(settings_.id, log_.voter.disk, voter_count(), statuses_, log_.voter.origin);
  if (!voter) return;
  log_.voter = *voter;
  if (const Result<> matching = check_voters(); !matching)
    return handler_.on_failure(matching.error());
  if (!voter->may_vote)
    logger_.warn(
        "this controller's log is empty but the cluster exists; it will not vote until it has "
        "caught up");
  if (log_.snapshot) {
    log_.voter.term = std::max(log_.voter.term, log_.snapshot->term);
  } else {
    RaftCore::bootstrap(log_);
  }
  unsaved_from_ = log_.first_index;
  wants_new_core_ = true;
  save();
}

void Quorum::start_core() {
  wants_new_core_ = false;
  hurried_since_ = core_ ? std::nullopt : std::optional{loop_.now()};
  core_.emplace(settings_.id, log_, normal_election_timeout_ / heartbeats_per_election_timeout,
                normal_election_timeout_, static_cast<std::uint32_t>(random_.next()), loop_.now());
  tick_.arm({});
}

// Waiting out a timeout tells a slow leader from a dead one. At start, and when the leader's
// process is known to be gone, there is nothing to wait for. Pre-vote makes a wrong guess harmless,
// and the timeout grows back, so that slow disks can still finish an election.
Duration Quorum::election_timeout() {
  const auto leader = core_ ? core_->leader() : std::nullopt;
  if (leader && links_ && !links_->is_dead(*leader)) hurried_since_.reset();
  if (leader && links_ && links_->is_dead(*leader) && !hurried_since_) hurried_since_ = loop_.now();
  if (!hurried_since_) return normal_election_timeout_;
  const std::int64_t doublings =
      std::min<std::int64_t>((loop_.now() - *hurried_since_) / 400ms, 16);
  return std::min(normal_election_timeout_,
                  hurried_election_timeout * (std::int64_t{1} << doublings));
}

void Quorum::tick() {
  try_forming();
  if (wants_new_core_ && !writing_ && !has_unsaved()) start_core();
  Duration timeout = hurried_election_timeout;
  if (core_) {
    timeout = election_timeout();
    core_->set_election_timeout(timeout);
    if (log_.voter.may_vote) core_->tick(loop_.now());
    after_step();
    if (voter_count() == 1) return tick_.cancel();  // It leads for good.
  }
  tick_.arm(std::max<Duration>(timeout / (2 * heartbeats_per_election_timeout), 5ms));
}

void Quorum::on_raft_message(NodeId from, RaftMessage message) {
  if (!core_ || from == settings_.id || !is_voter(from) || message.origin != log_.voter.origin ||
      (message.vote_request && !log_.voter.may_vote))
    return;
  if (message.append_request && !log_.voter.may_vote) earn_vote(*message.append_request);
  if (const auto& request = message.append_request;
      request && (!commit_heard_ || request->term > commit_heard_->term))
    commit_heard_ = {request->term, request->commit_index};
  if (const auto& reply = message.append_reply;
      reply && reply->rejected == 0 && reply->last_index <= log_.last_index()) {
    QuorumMember& follower = followers_[from];
    follower.log_end = reply->last_index + 1;
    follower.last_fetch = loop_.wall_time();
    if (reply->last_index >= core_->commit_index()) follower.last_caught_up = follower.last_fetch;
  }
  core_->receive(from, std::move(message), loop_.now());
  // A new leader must not judge its followers by the hurried timeout.
  core_->set_election_timeout(election_timeout());
  after_step();
}

DescribeQuorumResponse::Topic::Partition Quorum::describe() const {
  DescribeQuorumResponse::Topic::Partition state{
      .leader = settings_.id,
      .leader_epoch = static_cast<std::int32_t>(log_.voter.term),
      .high_watermark = applied_ + 1};
  const Timestamp now = loop_.wall_time();
  for (const auto& [node, disk] : log_.voter.founders) {
    const QuorumMember* heard = find_in(followers_, node);
    QuorumMember& voter = state.voters.emplace_back(heard != nullptr ? *heard : QuorumMember{});
    if (node == settings_.id)
      voter = {.log_end = log_.last_index() + 1, .last_fetch = now, .last_caught_up = now};
    voter.id = node;
  }
  return state;
}

// Holding an entry that this leader has committed in its own term, we hold all that was committed
// before our disk was lost.
void Quorum::earn_vote(const AppendRequest& request) {
  const std::int64_t index = request.commit_index;
  if (!core_ || request.term != log_.voter.term || index > core_->stored_index()) return;
  const bool is_snapshot = log_.snapshot && log_.snapshot->index == index;
  if (!is_snapshot && !log_.has(index)) return;
  if ((is_snapshot ? log_.snapshot->term : log_.at(index).term) != request.term || index == 1)
    return;
  reached(Mark::quorum_vote_earned);
  log_.voter.may_vote = voter_unsaved_ = true;
  logger_.info("this controller has caught up, and votes again");
}

void Quorum::propose(const Bytes& command) {
  INVARIANT(core_ && core_->submit(EntryKind::command, command, loop_.now()),
            "proposing without leading");
  collect_effects();
}

void Quorum::after_step() {
  collect_effects();
  track_leadership();
  apply_committed();
  track_leadership();
  track_catching_up();
  collect_effects();
}

void Quorum::collect_effects() {
  if (!core_ || !links_) return;
  RaftEffects effects = core_->take_effects();
  voter_unsaved_ |= effects.voter_changed;
  snapshot_unsaved_ |= effects.snapshot_changed;
  if (const auto from = effects.entries_changed_from) {
    INVARIANT(*from > applied_, "raft overwrote the committed entry {}", *from);
    unsaved_from_ = std::min(*from, unsaved_from_.value_or(*from));
    if (writing_) writing_->through = std::min(writing_->through, *from - 1);
  }
  // Or the empty founders could elect one of themselves, and overwrite the seed.
  const bool may_stand = log_.last_index() >= first_index_of(log_.voter.origin);
  for (auto& message : effects.messages) {
    if (message.second.vote_request && !may_stand) continue;
    message.second.origin = log_.voter.origin;
    if (held_messages_.size() < most_held_messages) held_messages_.push_back(std::move(message));
  }
  if (!voter_unsaved_ && !(writing_ && writing_->has_voter_change)) {
    for (const auto& [to, message] : std::exchange(held_messages_, {})) links_->send(to, message);
  }
  save();
}

void Quorum::apply_committed() {
  if (!core_ || core_->is_installing()) return;
  if (log_.snapshot && log_.snapshot->index > applied_) {
    applied_ = log_.snapshot->index;
    handler_.on_snapshot(log_.snapshot->data);
  }
  while (applied_ < core_->commit_index()) {
    const QuorumEntry& entry = log_.at(++applied_);
    if (entry.kind == EntryKind::command) handler_.on_commit(MetadataIndex{applied_}, entry.data);
  }
  if (applied_ - log_.snapshot_index() >= snapshot_interval_ &&
      applied_ <= std::min(core_->stored_index(), core_->commit_index())) {
    core_->take_snapshot(applied_, handler_.take_snapshot(),
                         settings_.layers().number("metadata.log.trailing.records"), loop_.now());
  }
}

void Quorum::track_leadership() {
  if (!core_) return;
  if (reign_ && (!core_->is_leader() || reign_->term != log_.voter.term)) {
    const bool was_announced = reign_->announced;
    reign_.reset();
    if (was_announced) handler_.on_leadership(false);
  }
  if (!reign_) {
    if (const auto barrier = core_->submit(EntryKind::barrier, {}, loop_.now()))
      reign_ = {log_.voter.term, *barrier};
  }
  if (reign_ && applied_ >= reign_->barrier && !std::exchange(reign_->announced, true))
    handler_.on_leadership(true);
}

void Quorum::track_catching_up() {
  if (reign_ && reign_->announced) has_caught_up_ = true;
  if (has_caught_up_ || !commit_heard_ || commit_heard_->term != log_.voter.term ||
      applied_ < commit_heard_->index)
    return;
  // A new leader understates what is committed until it has committed an entry of its own term.
  const bool is_snapshot = log_.snapshot && log_.snapshot->index == applied_;
  if (!is_snapshot && !log_.has(applied_)) return;
  has_caught_up_ = (is_snapshot ? log_.snapshot->term : log_.at(applied_).term) == log_.voter.term;
}

void Quorum::save() {
  if (writing_ || !has_unsaved()) return;
  QuorumLogRecord record{.voter = log_.voter,
                         .first_index = unsaved_from_.value_or(log_.last_index() + 1)};
  if (snapshot_unsaved_) {
    record.snapshot = log_.snapshot;
    record.first_index = log_.snapshot_index() + 1;
  }
  for (std::int64_t index = record.first_index; index <= log_.last_index(); ++index)
    record.entries.push_back(log_.at(index));
  writing_ = {voter_unsaved_, log_.last_index(),
              std::make_shared<const QuorumLogRecord>(std::move(record))};
  voter_unsaved_ = snapshot_unsaved_ = false;
  unsaved_from_.reset();
  write();
}

void Quorum::write() {
  INVARIANT(writing_, "there is nothing to write");
  loop_.compute([file = file_, record = writing_->record] { return file->write(*record); },
                lifetime_.guard([this](const Result<>& saved) { on_saved(saved); }));
}

void Quorum::on_saved(const Result<>& saved) {
  INVARIANT(writing_, "no write was in flight");
  if (!saved && is_out_of_space(saved.error())) {
    reached(Mark::quorum_waited_for_space);
    if (!std::exchange(writing_->has_waited, true))
      logger_.error("{}; this controller waits for space", saved.error().message);
    return write_again_.arm(250ms);
  }
  if (!saved) return handler_.on_failure(saved.error());
  const std::int64_t through = writing_->through;
  writing_.reset();
  if (core_) {
    if (!snapshot_unsaved_) core_->on_snapshot_stored(loop_.now());
    core_->on_entries_stored(through, loop_.now());
    after_step();
  }
  if (wants_new_core_) tick_.arm({});
}

}  // namespace paceline
