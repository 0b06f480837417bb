#include "config/node_settings.h"

#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

Result<NodeSettings> node_from(std::string_view file) {
  return parse_node_settings(must(parse_properties(file)));
}

TEST(NodeFile, AnEmptyOneIsAClusterOfOneOnLoopback) {
  const NodeSettings node = must(node_from(""));
  EXPECT_TRUE(node.is_broker && node.is_controller && node.voters.empty());
  for (const ListenerSettings& listener : node.listeners) {
    EXPECT_EQ(listener.bind.host, "127.0.0.1");
  }
  EXPECT_EQ(node.listeners.at(0).bind.port, 9092);
}

TEST(NodeFile, AMistakeIsRefusedInWordsThatNameIt) {
  constexpr std::pair<const char*, const char*> mistakes[] = {
      {"node.id=one", "node.id cannot be 'one'"},
      {"node.id=1\nbroker.id=2", "node.id is 1 but broker.id is 2"},
      {"log.retention.hours=soon", "log.retention.hours cannot be"},
      {"min.insync.replicas=0", "min.insync.replicas cannot be"},
      {"num.shards=1000", "num.shards"},
      {"group.max.session.timeout.ms=5", "group.min.session.timeout.ms is above"},
      {"group.consumer.session.timeout.ms=5000", "heartbeat.interval.ms must be below"},
      {"process.roles=observer", "process.roles"},
      {"process.roles=broker", "cannot find a controller"},
      {"listeners=localhost:9092", "NAME://HOST:PORT"},
      {"listeners=A://:1,a://:2", "names 'A' twice"},
      {"listeners=CONTROLLER://:1", "a broker needs another"},
      {"advertised.listeners=OTHER://a:1", "not in listeners"},
      {"advertised.listeners=PLAINTEXT://0.0.0.0:1", "nobody can connect"},
      {"inter.broker.listener.name=OTHER", "not a broker listener"},
      {"controller.quorum.voters=a:1", "ID@HOST:PORT"},
      {"controller.quorum.voters=2@a:1", "does not list node.id 1"},
      {"controller.quorum.voters=1@a:1,1@b:1", "repeats"},
      {"controller.quorum.voters=1@a:1", "a controller needs one"},
      {"log.dirs=/a,/a/", "names '/a' twice"},
  };
  for (const auto& [file, complaint] : mistakes) {
    EXPECT_THAT(complaint_of(node_from(file)), HasSubstr(complaint)) << file;
  }
}

TEST(NodeFile, AskingForSecurityThatCannotBeHadStopsTheStart) {
  EXPECT_THAT(complaint_of(node_from("listeners=SSL://:1")), HasSubstr("ssl.keystore.location"));
  EXPECT_THAT(complaint_of(node_from("listeners=A://:1\nlistener.security.protocol.map=A:SSL")),
              HasSubstr("ssl.keystore.location"));
  EXPECT_THAT(complaint_of(node_from("authorizer.class.name=Acl")),
              HasSubstr("authorizer.class.name"));
  EXPECT_TRUE(node_from("security.inter.broker.protocol=PLAINTEXT"));
}

TEST(NodeFile, OlderSpellingsStillWork) {
  const NodeSettings node = must(node_from("broker.id=7\nlog.dir=/data/"));
  EXPECT_EQ(node.id, NodeId{7});
  EXPECT_EQ(node.metadata_directory, "/data");
  EXPECT_TRUE(node.file.warnings.empty());
}

TEST(NodeFile, TheFinestUnitOfRetentionWins) {
  const auto retention = [](std::string_view file) {
    return must(node_from(file)).layers().number("retention.ms");
  };
  EXPECT_EQ(retention("log.retention.hours=2"), 7'200'000);
  EXPECT_EQ(retention("log.retention.hours=-1"), -1);
  EXPECT_EQ(retention("log.retention.hours=2\nlog.retention.minutes=1"), 60'000);
  EXPECT_EQ(retention("log.retention.minutes=1\nlog.retention.ms=5"), 5);
}

TEST(NodeFile, ATypoDrawsAWarningAndAThreadCountDoesNot) {
  const SortedSettings file = must(node_from("num.partitons=3\nnum.io.threads=8")).file;
  ASSERT_EQ(file.warnings.size(), 1);
  EXPECT_THAT(file.warnings[0], HasSubstr("num.partitions"));
  EXPECT_EQ(file.without_effect, std::vector<std::string>{"num.io.threads"});
}

}  // namespace
}  // namespace paceline
