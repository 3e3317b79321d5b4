// Accepts connections on a Unix socket, and keeps the daemon within its limit of open files.
#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "os/socket.h"

namespace weft {

// Once half of the descriptors are in use, a user who holds a quarter of them gets no more. The
// last descriptors are reserved for root and the daemon's own user, so that an administrator can
// still connect and end whatever has used up the rest. A few spare descriptors are held open for
// those two users, in case something other than this socket exhausts the limit.
class Acceptor {
 public:
  using Warn = std::function<void(const std::string&)>;
  struct Connection {
    Fd socket;
    Peer peer;
  };

  Acceptor(int socket, Warn warn);

  // Waits for the next connection that is allowed. Refused connections are closed at once, and
  // their clients try again. Returns nothing once the socket has been shut down.
  std::optional<Connection> Next();

 private:
  using Clock = std::chrono::steady_clock;
  struct Holder {
    Uid uid;
    uint64_t inode = 0;  // Tells whether the descriptor is still that connection.
  };

  // Why the user may not keep this connection, or "" if they may.
  std::string Objection(int connection, Uid user);
  int64_t HeldBy(Uid user);
  void KeepSpares();
  void Complain(const std::string& text);

  int socket_;
  Warn warn_;
  std::vector<Fd> spares_;
  absl::flat_hash_map<int, Holder> holders_;  // By descriptor. Some may have been closed.
  absl::flat_hash_map<Uid, int64_t> held_;  // Includes closed connections, until the next recount.
  Clock::time_point recount_at_;
  Clock::time_point quiet_until_;
};

}  // namespace weft
