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

// Once half of the descriptors are in use, a user who holds a quarter gets no more. The last ones
// are for root and the daemon's own user, so that an administrator can still get in to end whatever
// has used up the rest. Some spares serve them when it was not this socket that used them up.
class Acceptor {
 public:
  using Warn = std::function<void(const std::string&)>;
  struct Connection {
    Fd socket;
    Peer peer;
  };

  Acceptor(int socket, Warn warn);

  // Waits for one that is let in. The others are closed at once, and their clients try again.
  // Nothing once the socket has been shut down.
  std::optional<Connection> Next();

 private:
  using Clock = std::chrono::steady_clock;
  struct Holder {
    Uid uid;
    uint64_t inode = 0;  // Tells whether the descriptor is still that connection.
  };

  // Empty if the user may have it, or else the reason why not.
  std::string Objection(int connection, Uid user);
  int64_t HeldBy(Uid user);
  void KeepSpares();
  void Complain(const std::string& text);

  int socket_;
  Warn warn_;
  std::vector<Fd> spares_;
  absl::flat_hash_map<int, Holder> holders_;  // By descriptor. Some have been closed since.
  absl::flat_hash_map<Uid, int64_t> held_;    // Counts those too, until the next recount.
  Clock::time_point recount_at_;
  Clock::time_point quiet_until_;
};

}  // namespace weft
