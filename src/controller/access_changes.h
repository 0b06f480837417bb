#pragma once

#include "controller/draft.h"
#include "protocol/alter_client_quotas.h"
#include "protocol/alter_user_scram_credentials.h"
#include "protocol/create_acls.h"
#include "protocol/delete_acls.h"

namespace paceline {

CreateAclsResponse decide(Draft& draft, const CreateAclsRequest& request);
DeleteAclsResponse decide(Draft& draft, const DeleteAclsRequest& request);
AlterUserScramCredentialsResponse decide(Draft& draft,
                                         const AlterUserScramCredentialsRequest& request);
AlterClientQuotasResponse decide(Draft& draft, const AlterClientQuotasRequest& request);

}  // namespace paceline
