#pragma once

#include "cli/bootstrap.h"
#include "cli/serve.h"

// `paceline controllers`

namespace paceline {

struct ControllersOptions {
  ServeOptions node;
  bool json = false;
};

struct InspectVoterOptions : ControllersOptions {};

struct BackUpMetadataOptions : ControllersOptions {
  Bootstrap bootstrap;  // Without servers, the backup is from the node's disk.
  std::string to;
};

struct SurveyBrokerOptions : ControllersOptions {
  std::string to;
};

struct QuorumChangeOptions : ControllersOptions {
  bool dry_run = false;
  bool accepts_loss = false;
};

struct GrowQuorumOptions : QuorumChangeOptions {};
struct ResetVoterOptions : QuorumChangeOptions {};

struct RestoreQuorumOptions : QuorumChangeOptions {
  std::vector<std::string> backups;
  std::vector<std::string> surveys;
  std::vector<std::string> left_out;
};

Result<> run_command(EpollLoop& loop, const InspectVoterOptions& options);
Result<> run_command(EpollLoop& loop, const BackUpMetadataOptions& options);
Result<> run_command(EpollLoop& loop, const SurveyBrokerOptions& options);
Result<int> run_command(EpollLoop& loop, const GrowQuorumOptions& options);
Result<int> run_command(EpollLoop& loop, const RestoreQuorumOptions& options);
Result<int> run_command(EpollLoop& loop, const ResetVoterOptions& options);

}  // namespace paceline
