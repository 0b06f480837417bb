#include "tests/scenarios/scripted_client.h"

#include <gtest/gtest.h>

#include "protocol/alter_partition_reassignments.h"
#include "protocol/create_topics.h"
#include "protocol/delete_records.h"
#include "protocol/delete_topics.h"
#include "protocol/incremental_alter_configs.h"
#include "protocol/produce.h"

namespace paceline::sim {
namespace {

constexpr std::int32_t broker_timeout_ms = 40'000;

Values values_in(Bytes records) {
  Values values;
  while (!records.empty()) {
    const auto batch = Batch::first_in(records);
    if (!batch || !batch->checksum_matches()) {
      ADD_FAILURE() << "a damaged batch was served";
      break;
    }
    auto reader = RecordReader::open(*batch).value();
    while (const auto record = reader.next())
      values.emplace_back(as_text(record->value.value_or(ByteView{})));
    records = records.from(batch->header.size);
  }
  return values;
}

}  // namespace

ScriptedClient::Outcome ScriptedClient::send(NodeId broker, std::string_view value,
                                             WriteOptions options) {
  BatchBuilder batch{{.producer = ProducerId{options.producer},
                      .producer_epoch = options.producer < 0 ? ProducerEpoch{-1} : ProducerEpoch{0},
                      .base_sequence = options.sequence}};
  batch.add({.timestamp = loop_.wall_time(),
             .key = options.key ? std::optional{as_bytes(*options.key)} : std::nullopt,
             .value = options.is_tombstone ? std::nullopt : std::optional{as_bytes(value)}});
  ProduceRequest request{.acks = raw(options.acks), .timeout_ms = broker_timeout_ms};
  request.topics.push_back({.name = std::string{topic}, .id = topic_id_});
  request.topics.back().partitions.push_back(
      {options.partition, Payload{std::move(batch).finish().bytes}});

  auto outcome = std::make_shared<std::optional<ErrorCode>>();
  ask(broker, std::move(request), [outcome](const Answered<ProduceResponse>& response) {
    *outcome = response ? response->topics.at(0).partitions.at(0).error : no_answer;
  });
  return outcome;
}

ErrorCode ScriptedClient::await(const Outcome& outcome) {
  wait_([&] { return outcome->has_value(); });
  return outcome->value_or(no_answer);
}

Fetched ScriptedClient::fetch(NodeId broker, Offset offset, std::int32_t partition) {
  FetchRequest request;
  request.topics.push_back({.name = std::string{topic}, .id = topic_id_});
  request.topics.back().partitions.push_back(
      {.index = partition, .offset = offset, .max_bytes = 1 * mib});
  const auto response = call(broker, std::move(request));
  if (!response) return {no_answer};
  const auto& answer = response->topics.at(0).partitions.at(0);
  return {answer.error, answer.high_watermark.value_or(Offset{}),
          values_in(answer.records ? answer.records->flatten() : Bytes{})};
}

std::expected<Offset, ErrorCode> ScriptedClient::list_offset(NodeId broker, LogEdge edge) {
  ListOffsetsRequest request;
  request.topics.push_back({.name = std::string{topic}});
  request.topics.back().partitions.push_back({.timestamp = raw(edge)});
  const auto response = call(broker, std::move(request));
  if (!response) return std::unexpected(no_answer);
  const auto& answer = response->topics.at(0).partitions.at(0);
  if (answer.error != ErrorCode::none) return std::unexpected(answer.error);
  return answer.offset.value();
}

ErrorCode ScriptedClient::create_topic(NodeId broker, std::int32_t partitions,
                                       const std::vector<NodeId>& replicas,
                                       const Properties& settings) {
  CreateTopicsRequest request{.timeout_ms = broker_timeout_ms};
  auto& wanted = request.topics.emplace_back();
  wanted.name = topic;
  for (std::int32_t index = 0; index < partitions; ++index) {
    wanted.assignments.push_back({index, replicas});
  }
  for (const auto& [name, value] : settings) wanted.configs.push_back({name, value});
  const auto response = call(broker, std::move(request));
  if (!response) return no_answer;
  topic_id_ = response->topics.at(0).id;
  return response->topics.at(0).error;
}

ErrorCode ScriptedClient::delete_topic(NodeId broker) {
  DeleteTopicsRequest request{.timeout_ms = broker_timeout_ms};
  request.topics.push_back({.id = topic_id_});
  const auto response = call(broker, std::move(request));
  return response ? response->topics.at(0).error : no_answer;
}

ErrorCode ScriptedClient::set_topic_setting(NodeId broker, const std::string& name,
                                            const std::string& value) {
  IncrementalAlterConfigsRequest request;
  request.resources.push_back({.type = ResourceType::topic, .name = std::string{topic}});
  request.resources.back().configs.push_back({name, ConfigOperation::set, value});
  const auto response = call(broker, std::move(request));
  return response ? response->resources.at(0).error : no_answer;
}

ErrorCode ScriptedClient::reassign(NodeId broker,
                                   const std::optional<std::vector<NodeId>>& target) {
  const auto response = call(
      broker, AlterPartitionReassignmentsRequest{.topics = {{std::string{topic}, {{0, target}}}}});
  return response ? response->topics.at(0).partitions.at(0).error : no_answer;
}

ErrorCode ScriptedClient::delete_records(NodeId broker, Offset below) {
  const auto response =
      call(broker, DeleteRecordsRequest{.topics = {{std::string{topic}, {{0, below}}}}});
  return response ? response->topics.at(0).partitions.at(0).error : no_answer;
}

}  // namespace paceline::sim
