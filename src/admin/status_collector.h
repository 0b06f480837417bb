#pragma once

#include <functional>
#include <memory>
#include <set>

#include "admin/cluster_status.h"
#include "client/broker_pool.h"

namespace paceline {

struct ClusterSurvey {
  InspectBrokerRequest question;
  std::optional<std::pair<std::string, std::int32_t>>
      partition;               // By name, to add to the question.
  std::optional<NodeId> only;  // Asks no other broker.
  bool quorum = false;
  Duration patience = 2s;  // For each broker.

  static ClusterSurvey of_everything() {
    return {.question = {.all_replicas = true, .groups = true, .transactions = true},
            .quorum = true};
  }
};

// Asks all brokers at once, and keeps the newest metadata that any of them has.
class StatusCollector {
 public:
  // Gives metadata that is at hand, which spares fetching it. It must always call back.
  using ImageSource = std::function<void(Callback<std::optional<Image>>)>;

  explicit StatusCollector(Loop& loop, Connector connector = {}, ImageSource source = {});

  const Connector& connector() const { return connector_; }

  // Takes the metadata out of a broker's answer, and will reach the others by the same listener.
  Result<> learn_from(const InspectBrokerResponse& answer);
  static InspectBrokerRequest request_for_image() { return {.image_after = MetadataIndex{0}}; }

  // Fails only if there is no metadata at all. Silent brokers are absent from the answers.
  void collect(ClusterSurvey survey, Callback<Result<ClusterStatus>> done);

 private:
  struct Round {
    ClusterSurvey survey;
    Callback<Result<ClusterStatus>> done;
    ClusterStatus status;
    std::set<NodeId> asked;
    std::set<NodeId> outstanding;
    bool is_asking = false;
    bool has_sought_image = false;
  };
  using RoundPointer = std::shared_ptr<Round>;

  void consult_source(Task done);
  void ask_brokers(const RoundPointer& round);
  void continue_if_answered(const RoundPointer& round);
  void update_image(const RoundPointer& round);
  void confirm_hung_transactions(const RoundPointer& round);
  void ask_quorum(const RoundPointer& round);
  BrokerPool& pool_for(Duration patience);

  Loop& loop_;
  Connector connector_;
  ImageSource source_;
  std::optional<Image> image_;
  std::string listener_;
  // A timeout fails all requests on its connection, so the hasty keep apart from the patient.
  std::map<Duration, BrokerPool> pools_;
};

}  // namespace paceline
