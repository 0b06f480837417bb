"""Safety rules, each with an edit to the source that breaks it."""

import re
from dataclasses import dataclass


@dataclass(frozen=True)
class Mutation:
    name: str
    path: str
    original: str
    broken: str
    needs_transactions: bool = False

    def apply_to(self, source: str) -> str:
        """Line breaks and indentation do not matter, so that reformatting breaks no mutation."""
        pattern = r"\s+".join(re.escape(word) for word in self.original.split())
        mutated, count = re.subn(pattern, lambda _: self.broken, source)
        if count != 1:
            raise ValueError(f"{self.name}: {self.path} has its text {count} times, not once")
        return mutated


LEADER = "src/replication/partition_leader.cpp"

MUTATIONS = [
    Mutation(
        "commit-below-min-isr",
        LEADER,
        "if (!has_min_isr()) {",
        "if (false) {",
    ),
    Mutation(
        "ignore-pending-isr",
        LEADER,
        "return std::min(in_sync, joining);",
        "return in_sync;",
    ),
    Mutation(
        "commit-without-every-follower",
        LEADER,
        "in_sync = std::min(in_sync, safe_end(follower));",
        "if (!follower.silent_since) in_sync = std::min(in_sync, safe_end(follower));",
    ),
    Mutation(
        "admit-at-a-stale-high-watermark",
        LEADER,
        "std::max({high_watermark_, epoch_start_, overdue_end})",
        "std::max(high_watermark_, overdue_end)",
    ),
    Mutation(
        "count-a-follower-before-its-fsync",
        LEADER,
        "follower.log->safe_end(flush_records_) : Offset{}",
        "follower.log->end : Offset{}",
    ),
    Mutation(
        "keep-a-diverged-tail",
        "src/replication/reconcile.cpp",
        "if (shared->epoch != follow.last_epoch || shared->end < follow.log_end) {",
        "if (leader.end < follow.log_end) {",
    ),
    Mutation(
        "write-a-retry-again",
        "src/replication/producer_table.cpp",
        "return recent;",
        "return std::nullopt;",
    ),
    Mutation(
        "trust-an-unclean-restart",
        "src/controller/membership.cpp",
        "if (may_have_lost_records) change.distrust(id);",
        "",
    ),
    Mutation(
        "keep-the-elr-once-commits-resume",
        "src/controller/partition_change.cpp",
        "leave the others behind. next_.elr.clear();",
        "\n next_.elr = without(next_.elr, isr);",
    ),
    Mutation(
        "admit-a-restarted-broker-on-old-progress",
        "src/controller/isr_proposals.cpp",
        "image.find_broker(member.id)->epoch == member.broker_epoch",
        "true",
    ),
    Mutation(
        "elect-the-worst-log",
        "src/controller/log_comparison.cpp",
        "return answered.empty() ? best_witness : std::ranges::max(answered, {}, rank);",
        "return std::ranges::min(witnesses, {}, rank);",
    ),
    Mutation(
        "skip-the-directory-sync",
        "src/storage/flush_job.cpp",
        "TRY(unless_missing(disk.sync_directory(directory)));",
        ";",
    ),
    Mutation(
        "retry-a-failed-fsync",
        "src/storage/flush_job.cpp",
        "is_out_of_descriptors(result.error()) ? Outcome::not_started : Outcome::sync_failed;",
        "Outcome::not_started; result.error().code = std::errc::too_many_files_open;",
    ),
    Mutation(
        "read-without-checksums",
        "src/storage/batch_cursor.cpp",
        'if (!batch.checksum_matches()) return damage("does not match its checksum");',
        "",
    ),
    Mutation(
        "truncate-to-the-high-watermark",
        "src/shard/fetcher.cpp",
        "follow.leader_epoch = replica.leader_epoch();",
        "follow.leader_epoch = replica.leader_epoch();"
        " (void)replica.log().truncate(replica.high_watermark(), context_.loop.wall_time());",
    ),
    Mutation(
        "acknowledge-on-stepping-down",
        "src/shard/leadership.cpp",
        "for (Waiter& waiter : awaiting_commit_) waiter.done(deposed);",
        "for (Waiter& waiter : awaiting_commit_) waiter.done(waiter.answer);",
    ),
    Mutation(
        "read-past-the-high-watermark",
        "src/shard/queries.cpp",
        "{query.offset, limit, allowance,",
        "{query.offset, log.end(), allowance,",
    ),
    Mutation(
        "vote-with-a-wiped-disk",
        "src/quorum/formation.cpp",
        "if (contains(state.founders, Founder{self, disk})) return state;",
        "return state;",
    ),
    Mutation(
        "skip-the-quorum-sync",
        "src/quorum/quorum_file.cpp",
        "TRY(fatally(file_->sync()));",
        "",
    ),
    Mutation(
        "answer-a-group-before-the-commit",
        "src/shard/coordinator.cpp",
        "table_->on_committed(replica_.high_watermark());",
        "table_->on_committed(replica_.log().end());",
    ),
    Mutation(
        "grant-a-partition-before-it-is-revoked",
        "src/coordinator/holding.cpp",
        "if (!assigned.contains(id) && held.insert(id).second)",
        "if (!assigned.contains(id))",
    ),
    Mutation(
        "take-a-commit-from-anyone",
        "src/coordinator/group.cpp",
        "Refusable<> admitted = admit_commit(step, request, version, partitions, "
        "transaction.has_value());",
        "Refusable<> admitted;",
    ),
    Mutation(
        "compact-the-latest-record-away",
        "src/storage/compaction_pass.cpp",
        "last->second > offset",
        "last->second >= offset",
    ),
    Mutation(
        "keep-a-log-that-missed-tombstones",
        "src/shard/fetcher.cpp",
        "replica.log().has_missed_tombstones(feed.purged_end);",
        "false;",
    ),
    Mutation(
        "drop-old-replicas-before-new-ones-catch-up",
        "src/controller/partition_change.cpp",
        "const std::vector<NodeId> behind = without(target, next_.isr);",
        "const std::vector<NodeId> behind;",
    ),
    Mutation(
        "leave-retention-unfinished-after-a-power-cut",
        "src/storage/log_recovery.cpp",
        "TRY(finish_retention());",
        "",
    ),
    Mutation(
        "leave-expansions-out-of-the-history",
        "src/controller/partition_change.cpp",
        "losers.empty() && next_.isr.size() == current_.isr.size())",
        "losers.empty())",
    ),
    Mutation(
        "blame-death-for-silence",
        "src/node/broker_sessions.cpp",
        "died ? ChangeCause::broker_died : ChangeCause::broker_silent",
        "ChangeCause::broker_died",
    ),
    Mutation(
        "leave-the-history-out-of-snapshots",
        "src/metadata/image.cpp",
        "whole.events.push_back(event);",
        "std::ignore = event;",
    ),
    Mutation(
        "relieve-a-drained-broker-only-once",
        "src/node/active_controller.cpp",
        "relieve_drained_leaders(draft);",
        "",
    ),
    Mutation(
        "let-an-operation-drop-a-replica",
        "src/controller/operations.cpp",
        "if (move.to.size() < move.from.size())",
        "if (false)",
    ),
    Mutation(
        "finish-an-operation-before-its-moves",
        "src/controller/operations.cpp",
        "if (operation.settled == count) {",
        "if (operation.begun == count) {",
    ),
    Mutation(
        "bring-back-an-unregistered-broker",
        "src/controller/draft.cpp",
        "return broker.description.id == id;",
        "return raw(broker.description.id) < 0;",
    ),
    Mutation(
        "digest-only-the-last-batch",
        "src/shard/inspector.cpp",
        "response.digest +=",
        "response.digest =",
    ),
    Mutation(
        "read-past-the-stable-offset",
        "src/shard/queries.cpp",
        "return only_stable ? replica.log().stable_end() : replica.high_watermark();",
        "return replica.high_watermark();",
        needs_transactions=True,
    ),
    Mutation(
        "keep-transactions-after-truncation",
        "src/storage/log.cpp",
        "if (!contents_.transactions.rewind(offset)) reload_transactions();",
        "",
        needs_transactions=True,
    ),
    Mutation(
        "forget-transactions-at-a-restart",
        "src/storage/log_recovery.cpp",
        "log_.transactions = TransactionIndex(checkpoint.transactions);",
        "",
        needs_transactions=True,
    ),
    Mutation(
        "purge-a-marker-in-secret",
        "src/storage/compaction_pass.cpp",
        "purged_end_ = offset + 1;",
        "if (!batch.is_marker()) purged_end_ = offset + 1;",
        needs_transactions=True,
    ),
    Mutation(
        "compact-with-aborted-keys",
        "src/storage/compaction_pass.cpp",
        "!batch.header.is_marker() && !is_aborted(batch.header);",
        "!batch.header.is_marker();",
        needs_transactions=True,
    ),
    Mutation(
        "let-an-old-epoch-in",
        "src/coordinator/transaction.cpp",
        "if (producer.epoch != holder_.epoch || producer.epoch > last_usable_epoch)",
        "if (false)",
        needs_transactions=True,
    ),
    Mutation(
        "write-outside-a-transaction",
        "src/coordinator/transaction.cpp",
        "if (!partitions_.contains(partition))",
        "if (false)",
        needs_transactions=True,
    ),
    Mutation(
        "forget-partitions-in-a-failover",
        "src/coordinator/transaction.cpp",
        "partitions_.insert({topic.id, index});",
        ";",
        needs_transactions=True,
    ),
    Mutation(
        "answer-before-replicating",
        "src/coordinator/transaction_table.cpp",
        "gate_.hold(end_, world_.now",
        "gate_.hold(committed_, world_.now",
        needs_transactions=True,
    ),
    Mutation(
        "commit-aborted-offsets",
        "src/coordinator/committed_offsets.cpp",
        "if (ending == Ending::commit) set(",
        "if (true) set(",
        needs_transactions=True,
    ),
]
