#pragma once

#include "base/logger.h"
#include "config/node_settings.h"
#include "controller/messages.h"
#include "io/dialer.h"
#include "metadata/image.h"
#include "storage/data_directories.h"

namespace paceline {

class ControllerLinkHandler {
 public:
  virtual ~ControllerLinkHandler() = default;

  // Every image holds this process's registration.
  virtual void on_image(const ImageUpdate& update) = 0;
  virtual void on_controller(bool reachable) = 0;
  virtual void on_may_stop() = 0;
  virtual void on_failure(const Error& reason) = 0;
};

// A broker's side of its dealings with the controllers. Whatever has not been answered is sent
// again to each new controller. It lives on the control loop.
class ControllerLink {
 public:
  struct Setup {
    Loop& loop;
    Logger& logger;
    const NodeSettings& settings;
    DataDirectories& directories;
    ControllerLinkHandler& handler;
    std::vector<Endpoint> controllers;
    BrokerDescription self;
    std::optional<BrokerEpoch> clean_stop_epoch;

    std::int32_t least_controller_epoch = 0;
    Connector connector;
  };
  explicit ControllerLink(Setup setup);
  ~ControllerLink();

  const Image& image() const { return image_; }
  std::optional<BrokerEpoch> epoch() const { return epoch_; }
  bool has_controller() const { return active_ != nullptr; }

  // Every shard has applied that much.
  void acknowledge(MetadataIndex index);

  void report(Reports reports);
  void set_vitals(Duration stalled_for, std::vector<NodeId> unreachable_leaders);
  void call(const ApiInfo& api, Bytes body, Duration timeout, Callback<std::optional<Bytes>> done);
  void ask_to_stop();

 private:
  class Line;
  struct OpenCall {
    Call call;
    Callback<std::optional<Bytes>> done;
    std::unique_ptr<Timer> timeout;
  };

  Result<> on_message(Line& line, const ControllerActive& announcement);
  Result<> on_message(Line& line, const RegistrationRefused& refusal);
  Result<> on_message(Line& line, const MetadataUpdate& update);
  Result<> on_message(Line& line, const HeartbeatReply& reply);
  Result<> on_message(Line& line, const CallReply& reply);
  void on_down(Line& line, const Error& reason);
  void on_refusal();

  void send_registration();
  void send_outstanding();
  Heartbeat heartbeat() const {
    return {epoch_, acknowledged_, wants_to_stop_, to_millis(stalled_for_), unreachable_leaders_};
  }
  void beat();
  void forget_settled_reports();
  bool send_call(const Call& call);
  void finish_call(std::int64_t id, std::optional<Bytes> body);

  Setup setup_;
  std::vector<std::unique_ptr<Line>> lines_;
  Line* active_ = nullptr;
  ControllerActive announcement_;  // The newest heard.
  std::optional<Instant> refused_since_;
  std::string last_problem_;
  bool has_met_replaced_quorum_ = false;

  Image image_;
  std::optional<BrokerEpoch> epoch_;
  MetadataIndex acknowledged_{};
  bool wants_to_stop_ = false;
  Duration stalled_for_{};
  std::vector<NodeId> unreachable_leaders_;

  std::map<PartitionId, IsrProposal> proposals_;
  std::map<PartitionId, LogReport> log_reports_;
  std::map<PartitionId, ReplicaCondition> conditions_;
  std::map<std::int64_t, OpenCall> calls_;
  std::int64_t next_call_ = 0;
  std::optional<std::int32_t> warned_of_old_controller_;  // In that controller epoch.

  Timer beat_;
  Timer register_again_;
  Timer complain_;
};

}  // namespace paceline
