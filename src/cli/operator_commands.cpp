// The commands that look at or change a whole cluster.

#include "cli/can_stop.h"
#include "cli/commands.h"
#include "cli/doctor.h"
#include "cli/drain.h"
#include "cli/explain.h"
#include "cli/follow_operation.h"
#include "cli/move_replicas.h"
#include "cli/recover.h"
#include "cli/status.h"
#include "cli/verify.h"

namespace paceline {
namespace {

template <typename Options>
Options& runs_on_cluster(const Declarer& add) {
  auto& options = add.runs<Options>();
  add.bootstrap_server(options.bootstrap);
  add.json(options.json);
  return options;
}

void declare_explain(const Declarer& program) {
  const Declarer add =
      program.command("explain", "Say why leaders and ISRs changed",
                      "--bootstrap-server localhost:9092 --topic orders --partition 0");
  auto& options = runs_on_cluster<ExplainOptions>(add);
  const Option topic = add.text("--topic", "NAME", options.topic, "Only this topic");
  add.number("--partition", options.partition, 0, "Only this partition, with its present state")
      .needs(topic);
  add.number("--last", options.last, 1, "How many events to show (default 50)");
}

void declare_doctor(const Declarer& program) {
  const Declarer add = program.command("doctor", "Say what each topic survives, and what to mend",
                                       "--bootstrap-server localhost:9092");
  add.explain("It exits with status 3 if a finding is critical.");
  auto& options = runs_on_cluster<DoctorOptions>(add);
  add.text("--topic", "NAME", options.topic, "Only this topic");
  add.flag("--strict", options.strict, "Exit with status 3 for a warning too");
}

void declare_verify(const Declarer& program) {
  const Declarer add =
      program.command("verify", "Compare the replicas' committed records by checksum",
                      "--bootstrap-server localhost:9092 --topic orders");
  add.explain(
      "Each broker reads its own disk, and sends only checksums.\nIt exits with status 3 if a "
      "replica differs, is damaged or could not be compared.");
  auto& options = runs_on_cluster<VerifyOptions>(add);
  const Option topic = add.text("--topic", "NAME", options.topic, "Only this topic");
  add.number("--partition", options.partition, 0, "Only this partition").needs(topic);
}

void declare_can_stop(const Declarer& cluster) {
  const Declarer add =
      cluster.command("can-stop", "Say whether these nodes can be stopped together",
                      "1,2 --bootstrap-server localhost:9092");
  add.explain(
      "It exits with status 3 if a partition would stop taking acks=all writes,\nor the "
      "controllers would lose their majority.");
  auto& options = runs_on_cluster<CanStopOptions>(add);
  add.text("NODES", "", options.nodes, "Ids of brokers or controllers, separated by commas")
      .required();
  add.number("--wait", options.wait_seconds, 0, "Wait up to this many seconds for a yes");
}

void declare_drains(const Declarer& cluster) {
  const Declarer drain = cluster.command("drain", "Move leadership off a broker, and keep it off",
                                         "2 --bootstrap-server localhost:9092");
  drain.explain(
      "Its replicas stay, and keep in sync. It exits with status 3 if the broker\nstill leads a "
      "partition that no other can.");
  auto& options = runs_on_cluster<DrainOptions>(drain);
  drain.number("BROKER", options.broker, 0, "The broker's id").required();
  drain.flag("--dry-run", options.dry_run, "Only say what would happen");

  const Declarer undrain = cluster.command("undrain", "Let a drained broker lead again",
                                           "2 --bootstrap-server localhost:9092");
  auto& undoing = runs_on_cluster<DrainOptions>(undrain);
  undoing.drains = false;
  undrain.number("BROKER", undoing.broker, 0, "The broker's id").required();
}

MoveOptions& moves_replicas(const Declarer& add) {
  add.explain(
      "The controller does the work, so it outlives this command and a failover.\nIt exits with "
      "status 3 if the work is cancelled.");
  auto& options = runs_on_cluster<MoveOptions>(add);
  add.flag("--dry-run", options.dry_run, "Only show the plan");
  add.number<std::int64_t>("--throttle", options.throttle, 1024,
                           "Bytes per second, for all copying together (default: no limit)");
  add.number("--at-once", options.at_once, 1, "How many partitions move at a time (default 8)",
             1000);
  add.flag("--no-wait", options.no_wait, "Return once the work has begun");
  return options;
}

void declare_moves(const Declarer& cluster) {
  const Declarer rebalance =
      cluster.command("rebalance", "Spread replicas and leaders over the brokers, by rack and size",
                      "--bootstrap-server localhost:9092 --dry-run");
  MoveOptions& options = moves_replicas(rebalance);
  rebalance.text("--topic", "NAME", options.topic, "Move only this topic's partitions");
  rebalance.number("--replication-factor", options.replication_factor, 1,
                   "Add replicas to partitions that have fewer", int{INT16_MAX});

  const Declarer decommission =
      cluster.command("decommission", "Move every replica off a broker, so that it can go",
                      "4 --bootstrap-server localhost:9092");
  decommission.number("BROKER", moves_replicas(decommission).broker, 0, "The broker's id")
      .required();

  runs_on_cluster<WaitOptions>(
      cluster.command("wait", "Follow the running rebalance or decommission to its end",
                      "--bootstrap-server localhost:9092"));
  runs_on_cluster<CancelOptions>(cluster.command(
      "cancel", "Stop the running rebalance or decommission", "--bootstrap-server localhost:9092"));
}

void declare_recover(const Declarer& cluster) {
  const Declarer add =
      cluster.command("recover", "Force an election for an offline partition",
                      "--bootstrap-server localhost:9092 --topic orders --partition 0");
  add.explain("It shows what each choice would lose, and changes nothing without --broker.");
  auto& options = runs_on_cluster<RecoverOptions>(add);
  add.text("--topic", "NAME", options.topic, "The partition's topic").required();
  add.number("--partition", options.partition, 0, "The partition's number").required();
  add.number("--broker", options.broker, 0, "Elect this broker, and accept the loss");
}

}  // namespace

void declare_operator_commands(const Declarer& program) {
  declare_explain(program);
  declare_doctor(program);
  declare_verify(program);

  const Declarer cluster =
      program.command("cluster", "Look at, restart, grow and shrink the cluster",
                      "status --bootstrap-server localhost:9092");
  runs_on_cluster<StatusOptions>(
      cluster.command("status", "Show the brokers, the controllers and what is wrong",
                      "--bootstrap-server localhost:9092"));
  declare_can_stop(cluster);
  declare_drains(cluster);
  declare_moves(cluster);
  declare_recover(cluster);
}

}  // namespace paceline
