#include "cli/controllers.h"

#include "base/text.h"
#include "cli/blocking_client.h"
#include "cli/declarer.h"
#include "cli/json_output.h"
#include "inspection/inspect_broker.h"
#include "platform/linux_disk.h"
#include "platform/process.h"
#include "restore/broker_survey.h"
#include "restore/generation.h"
#include "restore/procedures.h"
#include "restore/stored_metadata.h"

namespace paceline {
namespace {

// The machine that the command runs on.
class LocalBench final : private Logger {
 public:
  LocalBench(EpollLoop& loop, NodeSettings settings)
      : settings_(std::move(settings)),
        random_(random_seed()),
        bench_{disk_, *this, settings_, random_, loop.wall_time()} {}

  const Workbench& operator*() const { return bench_; }
  const Workbench* operator->() const { return &bench_; }

 private:
  void write(LogLevel /*level*/, std::string_view message) override { write_complaint(message); }

  LinuxDisk disk_;
  NodeSettings settings_;
  Random random_;
  Workbench bench_;
};

std::size_t topic_count_of(const Image& image) {
  std::size_t count = 0;
  image.for_each_topic([&](const Topic& /*topic*/) { ++count; });
  return count;
}

Json metadata_summary_json(const Image& image) {
  if (image.cluster().id.empty()) return nullptr;
  return {{"cluster_id", image.cluster().id}, {"generation", generation_of(image)},
          {"index", image.index()},           {"brokers", image.broker_count()},
          {"topics", topic_count_of(image)},  {"partitions", image.partition_count()}};
}

std::string metadata_summary_text(const Image& image) {
  if (image.cluster().id.empty()) return "none";
  return fmt::format("cluster {}, generation {}, index {}; brokers: {}, topics: {}, partitions: {}",
                     printable(image.cluster().id), generation_of(image), image.index(),
                     image.broker_count(), topic_count_of(image), image.partition_count());
}

std::pair<const char*, const char*> voter_state_of(const StoredMetadata& stored) {
  if (stored.awaits_formation())
    return {"seed", "it waits for the other voters, which must be empty"};
  if (stored.voter.founders.empty()) return {"empty", "it belongs to no quorum yet"};
  if (stored.voter.may_vote) return {"voter", "it takes part in elections"};
  return {"catching_up", "it does not vote until it has copied the log"};
}

// Without a quorum, brokers may have been left at different points.
Result<Image> fetch_newest_image(EpollLoop& loop, const Bootstrap& bootstrap) {
  BlockingClient client(loop, TRY(load_client_setup(bootstrap)));
  Image newest;
  Error problem{"no broker is listed"};
  const MetadataResponse listed = TRY(client.fetch_brokers());
  for (const auto& broker : listed.brokers) {
    const auto answer = client.ask_broker(
        broker.id, InspectBrokerRequest{.image_after = newest.index(), .secrets = true}, 5s);
    if (answer) TRY(check_response(answer->error, answer->message));
    if (!answer) {
      problem = answer.error();
    } else if (answer->index > newest.index()) {
      newest = TRY(decode_image(answer->image, answer->index));
    }
  }
  if (newest.cluster().id.empty())
    return failure("no broker gave its metadata: {}", problem.message);
  return newest;
}

Result<Image> read_image_to_back_up(EpollLoop& loop, const BackUpMetadataOptions& options) {
  if (!options.bootstrap.servers.empty()) return fetch_newest_image(loop, options.bootstrap);
  if (!options.node.file) return failure("give a controller's FILE, or --bootstrap-server");
  const LocalBench bench(loop, TRY(load_settings(options.node)));
  const StoredMetadata stored = TRY(read_stored_metadata(*bench));
  if (stored.is_empty()) return failure("{} holds no metadata", bench->settings.metadata_directory);
  return stored.image;
}

Consent consent_of(const QuorumChangeOptions& options) {
  if (options.dry_run) return Consent::dry_run;
  return options.accepts_loss ? Consent::even_with_loss : Consent::if_safe;
}

int report_procedure(const ProcedureOutcome& outcome, const QuorumChangeOptions& options,
                     std::string_view next_step) {
  const auto& [image, notes, risks] = outcome.plan;
  const bool is_refused = !risks.empty() && !options.accepts_loss;
  if (options.json) {
    print_json({{"changed", outcome.changed},
                {"metadata", metadata_summary_json(image)},
                {"old_log", outcome.changed ? outcome.old_log : std::nullopt},
                {"notes", notes},
                {"risks", risks}});
    return is_refused ? negative_status : 0;
  }
  write_output(fmt::format("New metadata: {}\n", metadata_summary_text(image)));
  for (const std::string& note : notes) write_output(fmt::format("Note: {}\n", printable(note)));
  for (const std::string& risk : risks) write_output(fmt::format("RISK: {}\n", printable(risk)));
  if (outcome.changed) {
    if (outcome.old_log)
      write_output(fmt::format("The old log is kept as {}.\n", printable(*outcome.old_log)));
    write_output(fmt::format("Done. {}\n", next_step));
  } else {
    write_output(is_refused ? "Nothing has been changed. --accept-loss goes ahead at these risks.\n"
                            : "Nothing has been changed.\n");
  }
  return is_refused ? negative_status : 0;
}

}  // namespace

Result<> run_command(EpollLoop& loop, const InspectVoterOptions& options) {
  const LocalBench bench(loop, TRY(load_settings(options.node)));
  const StoredMetadata stored = TRY(read_stored_metadata(*bench));
  const auto [state, meaning] = voter_state_of(stored);
  if (options.json) {
    print_json({{"node", bench->settings.id},
                {"directory", bench->settings.metadata_directory},
                {"state", state},
                {"voters", stored.voters()},
                {"term", stored.voter.term},
                {"metadata", metadata_summary_json(stored.image)}});
    return {};
  }
  write_output(
      fmt::format("Controller: {} in {}\nState:      {} ({})\nVoters:     [{}]\nTerm:       "
                  "{}\nMetadata:   {}\n",
                  bench->settings.id, printable(bench->settings.metadata_directory), state, meaning,
                  join(stored.voters()), stored.voter.term, metadata_summary_text(stored.image)));
  return {};
}

Result<> run_command(EpollLoop& loop, const BackUpMetadataOptions& options) {
  const Image image = TRY(read_image_to_back_up(loop, options));
  LinuxDisk disk;
  keep_new_files_private();  // It holds the users' keys.
  TRY(save_backup(disk, options.to, {image, loop.wall_time()}));
  if (options.json) {
    print_json({{"file", options.to}, {"metadata", metadata_summary_json(image)}});
  } else {
    write_output(
        fmt::format("Wrote {}: {}\n", printable(options.to), metadata_summary_text(image)));
  }
  return {};
}

Result<> run_command(EpollLoop& loop, const SurveyBrokerOptions& options) {
  const LocalBench bench(loop, TRY(load_settings(options.node)));
  const BrokerSurvey survey = TRY(survey_broker(*bench));
  TRY(save_survey(bench->disk, options.to, survey));
  const bool is_clean = survey.clean_stop_epoch.has_value();
  if (options.json) {
    print_json({{"file", options.to},
                {"broker", survey.broker},
                {"cluster_id", survey.cluster_id},
                {"replicas", survey.logs.size()},
                {"stopped_cleanly", is_clean}});
  } else {
    write_output(fmt::format("Wrote {}: broker {} stopped {}; replicas: {}\n",
                             printable(options.to), survey.broker,
                             is_clean ? "cleanly" : "uncleanly", survey.logs.size()));
  }
  return {};
}

Result<int> run_command(EpollLoop& loop, const GrowQuorumOptions& options) {
  const LocalBench bench(loop, TRY(load_settings(options.node)));
  return report_procedure(TRY(grow_quorum(*bench, consent_of(options))), options,
                          "Start this controller and the new ones, and then restart each broker "
                          "with the new controller.quorum.voters.");
}

Result<int> run_command(EpollLoop& loop, const RestoreQuorumOptions& options) {
  const LocalBench bench(loop, TRY(load_settings(options.node)));
  RestoreEvidence evidence;
  for (const std::string& path : options.backups)
    evidence.backups.push_back(TRY(load_backup(bench->disk, path)));
  for (const std::string& path : options.surveys)
    evidence.surveys.push_back(TRY(load_survey(bench->disk, path)));
  for (const std::string& text : options.left_out) {
    const auto id = Uuid::parse(text);
    if (!id) return failure("--leave-out {} is not a topic's id", quoted(text));
    evidence.left_out.push_back(*id);
  }
  return report_procedure(
      TRY(restore_quorum(*bench, std::move(evidence), consent_of(options))), options,
      "Run `paceline controllers reset` on any other controller, and then start every node.");
}

Result<int> run_command(EpollLoop& loop, const ResetVoterOptions& options) {
  const LocalBench bench(loop, TRY(load_settings(options.node)));
  return report_procedure(TRY(reset_voter(*bench, consent_of(options))), options,
                          "Once started, it copies the log from the other controllers.");
}

}  // namespace paceline
