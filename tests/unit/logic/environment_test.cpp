#include "config/environment.h"

#include "base/text.h"
#include "tests/unit/fixtures.h"

namespace paceline {
namespace {

NodeSettings node_in(Properties environment) {
  return must(merge_node_settings({.environment = std::move(environment)}));
}

std::string rack_of(const NodeSettings& node) {
  return std::string{node.layers().text("broker.rack")};
}

TEST(EnvironmentSettings, EachSourceBeatsTheOneBefore) {
  SettingSources sources{.file = {{"broker.rack", "file"}}};
  EXPECT_EQ(rack_of(must(merge_node_settings(sources))), "file");
  sources.environment["KAFKA_BROKER_RACK"] = "kafka";
  EXPECT_EQ(rack_of(must(merge_node_settings(sources))), "kafka");
  sources.environment["PACELINE_BROKER_RACK"] = "paceline";
  EXPECT_EQ(rack_of(must(merge_node_settings(sources))), "paceline");
  sources.overrides["broker.rack"] = "override";
  EXPECT_EQ(rack_of(must(merge_node_settings(sources))), "override");
}

TEST(EnvironmentSettings, UnderscoresAreReadAsInKafkasImage) {
  constexpr std::pair<const char*, const char*> names[] = {{"KAFKA_A_B", "'a.b'"},
                                                           {"KAFKA_A__B", "'a_b'"},
                                                           {"KAFKA_A___B", "'a-b'"},
                                                           {"KAFKA_A____B", "'a-.b'"},
                                                           {"KAFKA_A_____B", "'a-_b'"},
                                                           {"KAFKA_KAFKA_A__", "'kafka.a_'"},
                                                           {"KAFKA_", "''"}};
  for (const auto& [variable, name] : names)
    EXPECT_THAT(node_in({{variable, "1"}}).file.warnings, testing::ElementsAre(HasSubstr(name)));
}

TEST(EnvironmentSettings, NoSettingIsTakenForAnotherProgramsVariable) {
  for (const Setting& setting : all_settings()) {
    if (setting.name.empty()) continue;
    std::string variable = "KAFKA_" + to_upper(setting.name);
    std::ranges::replace(variable, '.', '_');
    const auto node = merge_node_settings({.environment = {{variable, "\\u"}}});
    EXPECT_THAT(complaint_of(node), testing::StartsWith(variable));
  }
}

TEST(EnvironmentSettings, OtherProgramsVariablesAreLeftAlone) {
  const NodeSettings node = node_in({{"HOME", "/root"},
                                     {"KAFKA_HEAP_OPTS", "-Xmx1G"},
                                     {"KAFKA_OPTS", "-Dpath=C:\\users"},
                                     {"KAFKA_PORT", "tcp://10.0.0.7:9092"},
                                     {"KAFKA_PORT_9092_TCP_ADDR", "10.0.0.7"},
                                     {"KAFKA_PORT_9092_TCP_PORT", "9092"},
                                     {"KAFKA_SERVICE_PORT_CLIENTS", "9092"},
                                     {"KAFKA_METRICS_SERVICE_HOST", "10.0.0.8"},
                                     {"PACELINE_0_PORT_9092_TCP", "tcp://10.0.0.9:9092"},
                                     {"PACELINE_BIN", "/usr/bin/paceline"}});
  EXPECT_THAT(node.file.warnings, testing::IsEmpty());
  EXPECT_THAT(node.file.without_effect, testing::IsEmpty());
  EXPECT_THAT(node.file.effective, testing::IsEmpty());
  EXPECT_EQ(node_in({{"PACELINE_HTTP_PORT", "8080"}}).file.warnings.size(), 1);
}

TEST(EnvironmentSettings, OnlyKafkasValuesHaveEscapesAndNoneHoldsASecondSetting) {
  EXPECT_EQ(rack_of(node_in({{"KAFKA_BROKER_RACK", " a\\\\b\\tc \\\r\n  d "}})), "a\\b\tc d");
  EXPECT_EQ(rack_of(node_in({{"PACELINE_BROKER_RACK", " a\\tb\n"}})), "a\\tb");
  EXPECT_EQ(rack_of(node_in({{"KAFKA_BROKER_RACK", "a\nnode.id=7\n"}})), "a\nnode.id=7");
}

TEST(EnvironmentSettings, AComplaintNamesTheVariableAndNoUnknownOnesValue) {
  EXPECT_THAT(node_in({{"KAFKA_NUM_PARTITION", "hunter2"}}).file.warnings,
              testing::ElementsAre("KAFKA_NUM_PARTITION: unknown setting 'num.partition' is "
                                   "ignored; did you mean num.partitions?"));
  EXPECT_EQ(complaint_of(merge_node_settings({.environment = {{"KAFKA_KEY", "hunter2\\u"}}})),
            "KAFKA_KEY: \\u must be followed by four hexadecimal digits");

  SettingSources sources{.environment = {{"PACELINE_NODE_ID", "one"}}};
  EXPECT_THAT(complaint_of(merge_node_settings(sources)),
              testing::StartsWith("PACELINE_NODE_ID: node.id cannot be 'one'"));
  sources.overrides["node.id"] = "2";
  EXPECT_EQ(must(merge_node_settings(sources)).id, b2);
}

TEST(EnvironmentSettings, WithoutListenersTheAdvertisedPortsAreOpened) {
  SettingSources sources{.environment = {{"KAFKA_ADVERTISED_LISTENERS", "PLAINTEXT://[::1]:7"}}};
  const auto bound = [&] { return must(merge_node_settings(sources)).listeners.at(0).bind; };
  EXPECT_EQ(bound().to_string(), "0.0.0.0:7");
  sources.file["listeners"] = "PLAINTEXT://127.0.0.1:8";
  EXPECT_EQ(bound().to_string(), "127.0.0.1:8");
}

}  // namespace
}  // namespace paceline
