// The commands that run nodes.

#include "cli/commands.h"
#include "cli/dev.h"
#include "cli/dev_member.h"
#include "cli/serve.h"

namespace paceline {
namespace {

void declare_serve(const Declarer& program) {
  const Declarer add = program.command("serve", "Run one node: a broker, a controller or both",
                                       "server.properties --override node.id=2");
  auto& options = add.runs<ServeOptions>();
  add.text("FILE", "", options.file,
           "A Kafka server.properties file; without one, a one-node cluster on 127.0.0.1:9092");
  add.repeated("--override", "KEY=VALUE", options.overrides, "Replace a setting of the file");
  add.flag("--no-env", options.ignores_environment, "Take no settings from the environment");
  add.explain(
      "Variables such as KAFKA_NODE_ID and PACELINE_NODE_ID are settings too. From the\n"
      "weakest to the strongest: FILE, KAFKA_*, PACELINE_*, --override.");
  add.flag("--json", options.json, "Write the log as one JSON object per line");
}

void declare_fault(const Declarer& dev, const Fault& fault) {
  const Declarer add = dev.command(fault.name, fault.summary, "2");
  auto& options = add.runs<FaultOptions>();
  options.fault = fault.name;
  add.number("NODE", options.node, 1, "A broker's id, or 100 for the controller").required();
  add.text("--data-dir", "DIR", options.data_dir,
           "That of the running `paceline dev` (default ./paceline-data)");
  add.json(options.json);
}

void declare_dev(const Declarer& program) {
  const Declarer add =
      program.command("dev", "Run a local cluster until Ctrl-C", "--brokers 3 --port 9092");
  auto& options = add.runs<DevOptions>();
  add.number("--brokers", options.brokers, 1, "How many brokers (default 3)", most_dev_brokers);
  add.number("--port", options.port, 1,
             "The first broker's port (default 9092); the other nodes take the next ones", 65535);
  add.text("--data-dir", "DIR", options.data_dir,
           "For data, settings and logs, kept between runs (default ./paceline-data)");
  add.repeated("--override", "KEY=VALUE", options.overrides, "A setting for every node");
  add.number("--http-port", options.http_port, 0,
             "The console's port (default: the one after the nodes'); 0 takes any that is free",
             65535);
  add.flag("--json", options.json, "Describe the cluster in JSON once it is ready");
  for (const Fault& fault : all_faults) declare_fault(add, fault);
}

}  // namespace

void declare_node_commands(const Declarer& program) {
  declare_serve(program);
  declare_dev(program);
}

}  // namespace paceline
