#include "tests/scenarios/scripted_transactions.h"

#include "client/abort_filter.h"
#include "client/group_offsets.h"
#include "protocol/internal_topics.h"
#include "protocol/records.h"
#include "protocol/served_requests.h"

namespace paceline::sim {
namespace {

std::optional<NodeId> leader_of_internal(Scenario& s, std::string_view topic) {
  return s.metadata().partition(*s.metadata().find_topic(topic), 0).leader;
}

}  // namespace

void place_coordinators(Scenario& s, const Nodes& replicas) {
  for (const std::string_view name : {offsets_topic, transactions_topic}) {
    CreateTopicsRequest request{.timeout_ms = 5000};
    request.topics.push_back({.name = std::string{name}, .assignments = {{0, replicas}}});
    EXPECT_EQ(s.client().call(b1, request)->topics.at(0).error, ErrorCode::none);
  }
  s.run_for(500ms);
}

std::optional<NodeId> transaction_coordinator(Scenario& s) {
  return leader_of_internal(s, transactions_topic);
}

ScriptedProducer::ScriptedProducer(Scenario& s, Protocol protocol, std::string id)
    : s_(s), protocol_(protocol), id_(std::move(id)) {
  const auto claimed =
      s.client()
          .call(transaction_coordinator(s).value(), InitProducerIdRequest{id_, 60'000})
          .value();
  EXPECT_EQ(claimed.error, ErrorCode::none);
  producer_ = {claimed.producer.value(), claimed.epoch.value()};
}

ErrorCode ScriptedProducer::add() {
  const AddPartitionsToTxnRequest request{
      id_, producer_.id, producer_.epoch, {{std::string{ScriptedClient::topic}, {0}}}};
  return s_.client()
      .call(transaction_coordinator(s_).value(), request)
      ->topics.at(0)
      .partitions.at(0)
      .error;
}

ScriptedClient::Outcome ScriptedProducer::send(const std::string& value, const std::string& key) {
  BatchBuilder batch({.attributes = BatchHeader::transactional_bit,
                      .producer = producer_.id,
                      .producer_epoch = producer_.epoch,
                      .base_sequence = sequence_++});
  batch.add({.timestamp = s_.client().loop().wall_time(),
             .key = as_bytes(key),
             .value = as_bytes(value)});
  ProduceRequest request{id_, -1, 40'000};
  request.topics.push_back({.name = std::string{ScriptedClient::topic},
                            .partitions = {{0, Payload{std::move(batch).finish().bytes}}}});
  auto outcome = std::make_shared<std::optional<ErrorCode>>();
  s_.client().ask(
      s_.partition().leader.value(), std::move(request),
      [outcome](const Answered<ProduceResponse>& response) {
        *outcome =
            response ? response->topics.at(0).partitions.at(0).error : ScriptedClient::no_answer;
      },
      protocol_ == Protocol::older ? 11 : 12);
  return outcome;
}

ErrorCode ScriptedProducer::write(const std::string& value, const std::string& key) {
  if (const ErrorCode added = protocol_ == Protocol::older ? add() : ErrorCode::none;
      added != ErrorCode::none)
    return added;
  return s_.client().await(send(value, key));
}

ErrorCode ScriptedProducer::commit_offset(Offset offset) {
  if (protocol_ == Protocol::older) {
    const AddOffsetsToTxnRequest add{id_, producer_.id, producer_.epoch, "billing"};
    EXPECT_EQ(s_.client().call(transaction_coordinator(s_).value(), add)->error, ErrorCode::none);
  }
  TxnOffsetCommitRequest request{id_, "billing", producer_.id, producer_.epoch};
  request.topics.push_back(
      {.name = std::string{ScriptedClient::topic}, .partitions = {{0, offset}}});
  return s_.client()
      .call(leader_of_internal(s_, offsets_topic).value(), request,
            protocol_ == Protocol::older ? 4 : 5)
      ->topics.at(0)
      .partitions.at(0)
      .error;
}

ErrorCode ScriptedProducer::end(Ending ending, std::optional<NodeId> coordinator) {
  const auto response =
      s_.client().call(coordinator.value_or(transaction_coordinator(s_).value()),
                       EndTxnRequest{id_, producer_.id, producer_.epoch, ending == Ending::commit},
                       protocol_ == Protocol::older ? 4 : 5);
  if (!response) return ScriptedClient::no_answer;
  if (response->producer) {
    producer_ = {*response->producer, response->epoch.value()};
    sequence_ = 0;
  }
  return response->error;
}

CommittedView read_committed(Scenario& s, NodeId broker, Offset from) {
  CommittedView view;
  for (std::optional<Offset> asked; std::exchange(asked, from) != from;) {
    FetchRequest request{.isolation_level = 1};
    request.topics.push_back(
        {.id = s.partition().id.topic, .partitions = {{.offset = from, .max_bytes = 1 * mib}}});
    const auto answer = s.client().call(broker, request)->topics.at(0).partitions.at(0);
    view = {answer.error, answer.last_stable.value_or(Offset{}),
            answer.high_watermark.value_or(Offset{}), view.values};
    AbortFilter filter(answer);
    for (Bytes rest = answer.records->flatten(); const auto batch = Batch::first_in(rest);
         rest = rest.from(batch->header.size)) {
      from = batch->header.end_offset();
      if (filter.drops(*batch) || batch->header.is_marker()) continue;
      for (auto records = RecordReader::open(*batch).value(); const auto record = records.next();)
        view.values.emplace_back(as_text(record->value.value()));
    }
  }
  return view;
}

bool comes_to_show(Scenario& s, NodeId broker, const Values& values) {
  return s.eventually([&] {
    const CommittedView view = read_committed(s, broker);
    for (const std::string& value : view.values)
      EXPECT_TRUE(contains(values, value)) << value << " was shown";
    return view.error == ErrorCode::none && view.values == values &&
           view.stable_end == view.high_watermark;
  });
}

std::expected<Offset, ErrorCode> stable_group_offset(Scenario& s) {
  OffsetFetchRequest request =
      make_offset_fetch("billing", NamedPartitions{{std::string{ScriptedClient::topic}, 0}});
  request.require_stable = true;
  const auto response =
      s.client().call(leader_of_internal(s, offsets_topic).value(), request, 9).value();
  if (const ErrorCode error = first_error_in(response); error != ErrorCode::none)
    return std::unexpected(error);
  return response.groups.at(0).topics.at(0).partitions.at(0).offset;
}

}  // namespace paceline::sim
