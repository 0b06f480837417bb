// The commands that work on the controllers' metadata.

#include "cli/commands.h"
#include "cli/controllers.h"

namespace paceline {
namespace {

Option declare_node_file(const Declarer& add, ControllersOptions& options, const char* help) {
  const Option file = add.text("FILE", "", options.node.file, help);
  add.repeated("--override", "KEY=VALUE", options.node.overrides, "Replace a setting of the file")
      .needs(file);
  add.json(options.json);
  return file;
}

void declare_quorum_change(const Declarer& add, QuorumChangeOptions& options) {
  declare_node_file(add, options, "The stopped controller's server.properties").required();
  add.flag("--dry-run", options.dry_run, "Only say what would be done");
}

void declare_voter_inspection(const Declarer& family) {
  const Declarer add =
      family.command("inspect", "Show what a controller's disk holds", "controller.properties");
  declare_node_file(add, add.runs<InspectVoterOptions>(), "The controller's server.properties")
      .required();
}

void declare_metadata_backup(const Declarer& family) {
  const Declarer add = family.command("backup", "Copy the metadata to a file",
                                      "--bootstrap-server localhost:9092 --to metadata.backup");
  add.explain(
      "Running brokers hold the metadata even when every controller is lost, until they stop.\n"
      "With FILE it is read from that controller's disk, whether it runs or not.");
  auto& options = add.runs<BackUpMetadataOptions>();
  const Option file = declare_node_file(add, options, "A controller's server.properties");
  add.command_config(options.bootstrap);
  add.text("--bootstrap-server", "HOST:PORT", options.bootstrap.servers,
           "Any of the brokers, separated by commas")
      .excludes({file});
  add.text("--to", "PATH", options.to, "The file to write").required();
}

void declare_broker_survey(const Declarer& family) {
  const Declarer add = family.command("survey", "Record what a stopped broker holds, for a restore",
                                      "broker.properties --to broker-1.survey");
  auto& options = add.runs<SurveyBrokerOptions>();
  declare_node_file(add, options, "The stopped broker's server.properties").required();
  add.text("--to", "PATH", options.to, "The file to write").required();
}

void declare_quorum_growth(const Declarer& family) {
  const Declarer add = family.command("grow", "Turn the only controller into the first of several",
                                      "controller.properties");
  add.explain(
      "Stop the controller and name all the voters in its file. Run this, and then start it and\n"
      "the new controllers, which must be empty. Brokers can keep running.");
  declare_quorum_change(add, add.runs<GrowQuorumOptions>());
}

void declare_quorum_restore(const Declarer& family) {
  const Declarer add =
      family.command("restore", "Rebuild the metadata after the quorum is lost",
                     "controller.properties --from metadata.backup --survey broker-1.survey "
                     "--survey broker-2.survey --dry-run");
  add.explain(
      "Stop every node and survey every broker. Run this on one controller and `reset` on the\n"
      "others, and then start them all. If acknowledged records may be lost, it says which,\n"
      "changes nothing and exits with 3.");
  auto& options = add.runs<RestoreQuorumOptions>();
  declare_quorum_change(add, options);
  add.repeated("--from", "PATH", options.backups,
               "A backup. The newest of these and the controller's own log is used");
  add.repeated("--survey", "PATH", options.surveys, "A broker's survey; give one for each")
      .required();
  add.repeated("--leave-out", "TOPIC-ID", options.left_out, "A topic that has been deleted");
  add.flag("--accept-loss", options.accepts_loss, "Go ahead although records may be lost");
}

void declare_voter_reset(const Declarer& family) {
  const Declarer add = family.command(
      "reset", "Set a controller's log aside, so that it copies another", "controller.properties");
  add.explain("A broker's records in the same directory are left alone.");
  auto& options = add.runs<ResetVoterOptions>();
  declare_quorum_change(add, options);
  add.flag("--accept-loss", options.accepts_loss, "Go ahead although it was the only voter");
}

}  // namespace

void declare_controller_commands(const Declarer& program) {
  const Declarer family =
      program.command("controllers", "Back up, grow and restore the controller quorum",
                      "inspect controller.properties");
  declare_voter_inspection(family);
  declare_metadata_backup(family);
  declare_broker_survey(family);
  declare_quorum_growth(family);
  declare_quorum_restore(family);
  declare_voter_reset(family);
}

}  // namespace paceline
