#include "admin/status_collector.h"

#include "admin/open_transactions.h"
#include "metadata/checked_apply.h"

namespace paceline {
namespace {

constexpr Duration image_patience = 5s;
constexpr Duration quorum_patience = 700ms;

}  // namespace

StatusCollector::StatusCollector(Loop& loop, Connector connector, ImageSource source)
    : loop_(loop), connector_(std::move(connector)), source_(std::move(source)) {}

BrokerPool& StatusCollector::pool_for(Duration patience) {
  return pools_
      .try_emplace(patience, loop_,
                   ClientOptions{.client_id = "paceline-status", .connector = connector_})
      .first->second;
}

Result<> StatusCollector::learn_from(const InspectBrokerResponse& answer) {
  if (answer.error != ErrorCode::none)
    return std::unexpected(
        Error{fmt::format("{} ({})", answer.message.value_or("refused"), name_of(answer.error)),
              std::errc::permission_denied});
  if (answer.image.empty() || (image_ && image_->index() >= answer.index)) return {};
  const MetadataDelta snapshot = TRY(decode<MetadataDelta>(answer.image));
  if (!image_ && !source_) listener_ = answer.listener;
  image_ = TRY(checked_apply(Image{}, snapshot, answer.index));
  return {};
}

void StatusCollector::consult_source(Task done) {
  if (!source_) return loop_.post(std::move(done));
  source_([this, done = std::move(done)](std::optional<Image> image) mutable {
    if (image && (!image_ || image->index() > image_->index())) image_ = std::move(image);
    done();
  });
}

void StatusCollector::collect(ClusterSurvey survey, Callback<Result<ClusterStatus>> done) {
  const auto round = std::make_shared<Round>(std::move(survey), std::move(done));
  consult_source([this, round] {
    if (!image_) return round->done(failure("the cluster's metadata is not known yet"));
    round->status.listener = listener_;
    round->status.time = loop_.wall_time();
    ask_brokers(round);
  });
}

void StatusCollector::ask_brokers(const RoundPointer& round) {
  round->status.image = *image_;
  round->is_asking = true;
  if (auto& named = round->survey.partition) {
    if (const auto record = existing_partition(*image_, named->first, named->second)) {
      // Brokers that were asked before the topic was known must be asked again.
      round->survey.question.partitions.push_back((*record)->id);
      for (const auto& [id, answer] : std::exchange(round->status.answers, {}))
        round->asked.erase(id);
      named.reset();
    }
  }
  image_->for_each_broker([&](const BrokerRecord& broker) {
    const NodeId id = broker.description.id;
    const auto address = round->status.address_of(id);
    if (!address || round->survey.only.value_or(id) != id || !round->asked.insert(id).second)
      return;
    round->outstanding.insert(id);
    const Duration patience = round->survey.patience;
    pool_for(patience).to(*address).send(
        round->survey.question, patience,
        [this, round, id](Answered<InspectBrokerResponse> answer) {
          round->outstanding.erase(id);
          // Another broker may have taken over the address.
          if (answer && answer->error == ErrorCode::none && answer->broker == id && round->done) {
            std::ranges::sort(answer->replicas, {}, &ReplicaStatus::partition);
            round->status.answers[id] = std::move(*answer);
          }
          continue_if_answered(round);
        });
  });
  continue_if_answered(round);
}

// A fenced broker is waited for only when no other answers, which suggests that the image is old.
void StatusCollector::continue_if_answered(const RoundPointer& round) {
  const auto is_awaited = [&](NodeId id) {
    return round->status.image.is_online(id) || round->status.answers.empty();
  };
  if (!round->is_asking || std::ranges::any_of(round->outstanding, is_awaited)) return;
  round->is_asking = false;
  if (std::exchange(round->has_sought_image, true)) return confirm_hung_transactions(round);
  consult_source([this, round] { update_image(round); });
}

// Then asks again, for the newer image may name brokers that the older did not.
void StatusCollector::update_image(const RoundPointer& round) {
  const auto& answers = round->status.answers;
  const auto newest =
      std::ranges::max_element(answers, {}, [](const auto& entry) { return entry.second.index; });
  if (newest == answers.end() || newest->second.index <= image_->index()) return ask_brokers(round);
  pool_for(image_patience)
      .to(*round->status.address_of(newest->first))
      .send(InspectBrokerRequest{.image_after = image_->index()}, image_patience,
            [this, round,
             wanted = newest->second.index](const Answered<InspectBrokerResponse>& answer) {
              if (const Result<> learned = answer ? learn_from(*answer) : Result<>{}; !learned)
                return std::exchange(round->done, nullptr)(std::unexpected(learned.error()));
              round->status.is_outdated = image_->index() < wanted;
              ask_brokers(round);
            });
}

void StatusCollector::confirm_hung_transactions(const RoundPointer& round) {
  if (!round->survey.question.transactions || round->survey.only) return ask_quorum(round);
  const ClusterStatus& status = round->status;
  const Duration patience = round->survey.patience;
  const auto suspects =
      std::make_shared<const std::set<TransactionStart>>(disowned_transactions(status, patience));
  std::map<NodeId, InspectBrokerRequest> questions;
  for (const auto& [partition, first] : *suspects)
    questions[*status.image.find_partition(partition)->leader].partitions.push_back(partition);
  const Join all([this, round] { ask_quorum(round); });
  for (auto& [leader, question] : questions) {
    const auto address = status.address_of(leader);
    if (!address) continue;
    pool_for(patience).to(*address).send(
        std::move(question), patience,
        [round, suspects,
         finished = all.branch()](const Answered<InspectBrokerResponse>& answer) mutable {
          for (const ReplicaStatus& log :
               answer ? std::span{answer->replicas} : std::span<const ReplicaStatus>{}) {
            for (const OpenTransaction& open : log.oldest_transactions) {
              if (suspects->contains({log.partition, open.first}))
                round->status.hung.insert({log.partition, open.first});
            }
          }
          finished();
        });
  }
  all.seal();
}

void StatusCollector::ask_quorum(const RoundPointer& round) {
  const auto finish = [round] { std::exchange(round->done, nullptr)(std::move(round->status)); };
  const auto& answers = round->status.answers;
  const auto linked = std::ranges::find_if(answers, [&](const auto& entry) {
    return entry.second.has_controller && round->status.address_of(entry.first);
  });
  if (!round->survey.quorum || linked == answers.end()) return finish();
  DescribeQuorumRequest request;
  request.topics.push_back({"__cluster_metadata", {{0}}});
  pool_for(quorum_patience)
      .to(*round->status.address_of(linked->first))
      .send(std::move(request), quorum_patience,
            [round, finish](const Answered<DescribeQuorumResponse>& answer) {
              if (answer && !answer->topics.empty() && !answer->topics[0].partitions.empty())
                round->status.quorum = answer->topics[0].partitions[0];
              finish();
            });
}

}  // namespace paceline
