#include "restore/procedures.h"

#include "base/text.h"
#include "restore/generation.h"
#include "restore/stored_metadata.h"

namespace paceline {
namespace {

// Nothing if the directory is new, so that a dry run or a refusal creates none.
Result<std::optional<DataDirectories>> lock_if_used(const Workbench& bench) {
  if (!bench.settings.is_controller)
    return failure("node {} is not a controller", bench.settings.id);
  const std::string& path = bench.settings.metadata_directory;
  if (!bench.has_been_used(path)) return std::nullopt;
  return TRY(bench.lock({path}));
}

bool allows(Consent consent, const RestorePlan& plan) {
  return consent == Consent::even_with_loss || (consent == Consent::if_safe && plan.risks.empty());
}

}  // namespace

Result<ProcedureOutcome> grow_quorum(const Workbench& bench, Consent consent) {
  const auto lock = TRY(lock_if_used(bench));
  const StoredMetadata stored = TRY(read_stored_metadata(bench));
  if (!lock || stored.is_empty()) {
    return failure("{} holds no metadata; run this on the controller that the cluster has now",
                   bench.settings.metadata_directory);
  }
  if (stored.awaits_formation())
    return ProcedureOutcome{.plan = {stored.image, {"It is already the seed of a new quorum."}}};
  // Any other may lack what a majority has committed, and the rest could carry on without it.
  if (stored.voters() != std::vector{bench.settings.id}) {
    return failure("only a quorum of one can grow, and this one has the voters [{}]; use `restore`",
                   join(stored.voters()));
  }
  if (bench.settings.voters.size() < 2)
    return failure("first name all the new voters in controller.quorum.voters");
  const Generation generation = TRY(generation_after(generation_of(stored.image)));
  ProcedureOutcome outcome{.changed = consent != Consent::dry_run,
                           .plan = {moved_to(generation, stored.image)},
                           .old_log = TRY(name_for_old_log(bench))};
  if (outcome.changed)
    TRY(plant_seed(bench, outcome.plan.image, stored.voter.term, outcome.old_log));
  return outcome;
}

Result<ProcedureOutcome> restore_quorum(const Workbench& bench, RestoreEvidence evidence,
                                        Consent consent) {
  const std::string& path = bench.settings.metadata_directory;
  auto directories = TRY(lock_if_used(bench));
  const std::optional<std::string> own_cluster =
      directories ? directories->cluster_id() : std::nullopt;
  const auto stored = read_stored_metadata(bench);
  if (!stored && stored.error().code == std::errc::not_supported)
    return std::unexpected(stored.error());
  // Controllers that were started with empty disks have begun another cluster.
  for (const BrokerSurvey& survey : evidence.surveys) {
    if (own_cluster && survey.cluster_id && own_cluster != survey.cluster_id) {
      return failure("{} belongs to cluster {}, and broker {} to {}; use an empty directory", path,
                     printable(*own_cluster), survey.broker, printable(*survey.cluster_id));
    }
  }
  std::optional<Image> own = stored ? std::optional{stored->image} : std::nullopt;
  // An earlier attempt must not outrank the better backup that has been found since.
  if (stored && stored->awaits_formation()) own = read_old_metadata(bench);
  if (own && own->cluster().id == own_cluster) evidence.backups.push_back({*own, bench.now});

  ProcedureOutcome outcome{.plan = TRY(plan_restore(evidence, bench.now)),
                           .old_log = TRY(name_for_old_log(bench))};
  if (!stored) {
    outcome.plan.notes.push_back(
        fmt::format("This controller's own log is of no help: {}.", stored.error().message));
  }
  outcome.changed = allows(consent, outcome.plan);
  if (!outcome.changed) return outcome;
  if (!directories) directories.emplace(TRY(bench.lock({path})));
  TRY(directories->join(outcome.plan.image.cluster().id));
  TRY(plant_seed(bench, outcome.plan.image, stored ? stored->voter.term : 0, outcome.old_log));
  return outcome;
}

Result<ProcedureOutcome> reset_voter(const Workbench& bench, Consent consent) {
  const auto lock = TRY(lock_if_used(bench));
  if (bench.settings.voters.size() < 2)
    return failure("this is the only voter, so it has nobody to copy from; use `restore`");
  ProcedureOutcome outcome{.old_log = TRY(name_for_old_log(bench))};
  if (!outcome.old_log) {
    outcome.plan.notes.emplace_back("It has no log.");
    return outcome;
  }
  // It may be the last copy of all that a lone voter has ever committed.
  if (const auto stored = read_stored_metadata(bench);
      stored && !stored->is_empty() && stored->voters() == std::vector{bench.settings.id}) {
    outcome.plan.risks.emplace_back(
        "This controller was the only voter. Unless another has been seeded since, it needs "
        "`grow` instead.");
  }
  outcome.changed = allows(consent, outcome.plan);
  if (outcome.changed) TRY(clear_log(bench, *outcome.old_log));
  return outcome;
}

}  // namespace paceline
