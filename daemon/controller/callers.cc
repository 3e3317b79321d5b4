#include "daemon/controller/callers.h"

#include <unistd.h>

#include "os/users.h"

namespace weft {

absl::StatusOr<Caller> Identify(Listener& listener, const grpc::ServerContext& context) {
  WEFT_ASSIGN_OR_RETURN(const Peer peer, listener.PeerOfCall(context));
  Caller caller{.owner = {peer.uid, peer.gid, FindUser(peer.uid).name, GroupName(peer.gid)},
                .is_admin = peer.uid == Uid(0) || peer.uid == Uid(geteuid())};

  for (const Gid group : GroupsOf(caller.owner.user, peer.gid))
    caller.groups.push_back(GroupName(group));
  return caller;
}

}  // namespace weft
