#include "controller/isr_proposals.h"

#include "base/marks.h"
#include "base/ranges.h"
#include "controller/partition_change.h"
#include "metadata/replica_condition.h"

namespace paceline {
namespace {

bool is_eligible(const Image& image, const PartitionRecord& record,
                 const IsrProposal::Member& member) {
  if (contains(record.isr, member.id)) return true;
  // The leader saw one process catch up. Its successor may have started on an empty disk.
  return contains(record.replicas, member.id) && may_join_isr(image, record, member.id) &&
         image.find_broker(member.id)->epoch == member.broker_epoch;
}

}  // namespace

void decide_isr_proposal(Draft& draft, NodeId sender, const IsrProposal& proposal) {
  const PartitionRecord* record = draft.image().find_partition(proposal.partition);
  if (record == nullptr || record->epoch != proposal.partition_epoch || record->leader != sender)
    return;

  std::vector<NodeId> isr;
  for (const IsrProposal::Member& member : proposal.members) {
    if (is_eligible(draft.image(), *record, member)) isr.push_back(member.id);
  }
  const bool accepted = isr.size() == proposal.members.size() && contains(isr, sender);
  if (!accepted) reached(Mark::isr_proposal_ineligible);
  PartitionChange change(draft, *record, accepted ? proposal.cause : ChangeCause::proposal_refused);
  if (accepted) change.set_isr(isr);
  change.cite(proposal.evidence);
  change.commit_always();
}

}  // namespace paceline
