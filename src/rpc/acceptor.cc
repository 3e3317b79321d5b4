#include "rpc/acceptor.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <thread>

namespace weft {
namespace {

constexpr size_t kSpares = 16;

int64_t FileLimit() { return sysconf(_SC_OPEN_MAX); }

// The kernel gives out the lowest free number, so a descriptor's number is how many are in use.
int64_t FirstReserved() { return FileLimit() - std::min<int64_t>(FileLimit() / 8, 1024); }

uint64_t InodeOf(int descriptor) {
  struct stat status{};
  return fstat(descriptor, &status) == 0 ? status.st_ino : 0;
}

}  // namespace

Acceptor::Acceptor(int socket, Warn warn) : socket_(socket), warn_(std::move(warn)) {
  KeepSpares();
}

void Acceptor::KeepSpares() {
  while (spares_.size() < kSpares) {
    Fd spare(fcntl(socket_, F_DUPFD_CLOEXEC, 0));
    if (!spare) return;
    spares_.push_back(std::move(spare));
  }
}

void Acceptor::Complain(const std::string& text) {
  if (Clock::now() < quiet_until_) return;
  quiet_until_ = Clock::now() + std::chrono::seconds(10);
  warn_(absl::StrCat(text, "; the limit of open files is ", FileLimit(),
                     " (LimitNOFILE in the daemon's unit)"));
}

int64_t Acceptor::HeldBy(Uid user) {
  if (Clock::now() >= recount_at_) {
    absl::erase_if(holders_,
                   [](const auto& entry) { return InodeOf(entry.first) != entry.second.inode; });
    held_.clear();
    for (const auto& [descriptor, holder] : holders_) ++held_[holder.uid];
    recount_at_ = Clock::now() + std::chrono::seconds(1);
  }
  return held_[user];
}

std::string Acceptor::Objection(int connection, Uid user) {
  if (connection >= FirstReserved() || spares_.size() < kSpares)
    return "descriptors are running out, so only root can connect";
  if (connection >= FileLimit() / 2 && HeldBy(user) >= FileLimit() / 4)
    return absl::StrCat("descriptors are running out, and user ", user.value(), " has ",
                        HeldBy(user), " connections and gets no more");
  return "";
}

std::optional<Acceptor::Connection> Acceptor::Next() {
  while (true) {
    // Poll first: with no free descriptor, accept fails at once even if no client is waiting.
    pollfd waiting{.fd = socket_, .events = POLLIN};
    poll(&waiting, 1, -1);
    if ((waiting.revents & POLLHUP) != 0) return std::nullopt;
    KeepSpares();
    const auto accept_one = [this] {
      return Fd(accept4(socket_, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC));
    };
    Fd connection = accept_one();
    if (!connection && (errno == EMFILE || errno == ENFILE)) {
      Complain("descriptors have run out, so only root can connect");
      spares_.clear();  // An administrator's call may need to open files too.
      connection = accept_one();
    }
    if (!connection) {
      if (errno == EINVAL) return std::nullopt;
      std::this_thread::sleep_for(std::chrono::milliseconds(10));
      continue;
    }
    const absl::StatusOr<Peer> peer = PeerOf(connection.get());
    if (!peer.ok()) continue;
    if (peer->uid == Uid(0) || peer->uid == Uid(geteuid()))
      return Connection{std::move(connection), *peer};
    if (const std::string objection = Objection(connection.get(), peer->uid); !objection.empty()) {
      Complain(objection);
      connection.Close();
      KeepSpares();
      continue;
    }
    holders_[connection.get()] = {peer->uid, InodeOf(connection.get())};
    ++held_[peer->uid];
    return Connection{std::move(connection), *peer};
  }
}

}  // namespace weft
