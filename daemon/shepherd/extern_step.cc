#include "daemon/shepherd/extern_step.h"

#include <sys/socket.h>

#include <algorithm>
#include <list>

#include "daemon/shepherd/step_cgroups.h"
#include "daemon/shepherd/poller.h"
#include "exec/mount_space.h"
#include "exec/step_folder.h"
#include "exec/scratch.h"
#include "os/process.h"

namespace weft {
namespace {

class Keeper {
 public:
  explicit Keeper(const v1::ShepherdSpec& spec) : spec_(spec), enclosure_(spec) {
    for (int node = 0; !spec.keeper().stem().empty() && node < spec.nodes_size(); ++node)
      scratch_.emplace_back(spec.keeper(), node);
  }

  absl::Status Make() {
    WEFT_RETURN_IF_ERROR(enclosure_.Create());
    if (!spec_.keeper().private_shm() && std::ranges::none_of(scratch_, &Scratch::NeedsNamespace))
      return MakeRooms(nullptr);
    WEFT_ASSIGN_OR_RETURN(const MountSpace host, MountSpace::Current());
    absl::Status status = MakeInNamespace();
    status.Update(host.Enter());
    return status;
  }

  void Serve(const Fd& signals) {
    const std::string answer = lodging_.SerializeAsString();
    std::list<Fd> guests;  // One may come while others are watched.
    for (bool stopping = false; !stopping || !guests.empty();) {
      Poller poller;
      poller.Watch(kDataFd, POLLIN, [&] {
        Fd guest(accept4(kDataFd, nullptr, nullptr, SOCK_CLOEXEC));
        if (guest && WriteAll(guest.get(), answer).ok() && shutdown(guest.get(), SHUT_WR) == 0)
          guests.push_back(std::move(guest));
      });
      for (Fd& guest : guests) poller.Watch(guest.get(), 0, [&guest] { guest.Close(); });
      poller.Watch(signals.get(), POLLIN, [&] { stopping |= TakeStopSignal(signals); });
      poller.Watch(kControlFd, POLLIN, [&] {
        while (const auto command = ReceiveCommand(kControlFd))
          stopping |= command->kind() == v1::ShepherdCommand::STOP;
      });
      poller.Wait();
      std::erase_if(guests, [](const Fd& guest) { return !guest; });
    }
  }

  absl::Status Clear(v1::RunResult& result) {
    v1::RunResult used;
    enclosure_.Measure(used);
    result.set_job_peak_memory_bytes(used.job_peak_memory_bytes());
    std::ranges::for_each(scratch_, &Scratch::Abandon);
    spaces_.clear();
    absl::Status status;
    for (const Scratch& scratch : scratch_) status.Update(scratch.Remove());
    enclosure_.Remove();
    return status;
  }

 private:
  // Nodes that are stood in for have one /dev/shm, since MPI takes them for one host.
  absl::Status MakeInNamespace() {
    WEFT_RETURN_IF_ERROR(UnshareMounts());
    const auto& kept = spec_.keeper().kept_paths();
    if (spec_.keeper().private_shm())
      WEFT_RETURN_IF_ERROR(MountSharedMemory({kept.begin(), kept.end()}));
    WEFT_ASSIGN_OR_RETURN(const MountSpace common, MountSpace::Current());
    return MakeRooms(&common);
  }

  absl::Status MakeRooms(const MountSpace* common) {
    for (const v1::NodeSpec& node : spec_.nodes()) {
      const auto position = static_cast<size_t>(lodging_.rooms_size());
      v1::Lodging::Room& room = *lodging_.add_rooms();
      room.set_node(node.name());
      if (!scratch_.empty()) {
        if (common != nullptr && scratch_.size() > 1) {
          WEFT_RETURN_IF_ERROR(common->Enter());
          WEFT_RETURN_IF_ERROR(UnshareMounts());
        }
        WEFT_RETURN_IF_ERROR(scratch_[position].Make(spec_.identity()));
        room.set_temporary_directory(scratch_[position].path());
      }
      if (common == nullptr) continue;
      WEFT_ASSIGN_OR_RETURN(MountSpace space, MountSpace::Current());
      room.set_mount_namespace(space.NamespacePath());
      room.set_root(space.RootPath());
      spaces_.push_back(std::move(space));
    }
    return absl::OkStatus();
  }

  const v1::ShepherdSpec& spec_;
  Enclosure enclosure_;
  std::vector<Scratch> scratch_;
  std::vector<MountSpace> spaces_;
  v1::Lodging lodging_;
};

}  // namespace

v1::RunResult Keep(const v1::ShepherdSpec& spec) {
  const Fd signals = WatchSignals();
  Keeper keeper(spec);
  v1::RunResult result;
  result.set_lost(spec.keeper().only_sweep());
  const absl::Status made = result.lost() ? absl::OkStatus() : keeper.Make();
  if (made.ok() && !result.lost()) keeper.Serve(signals);
  const absl::Status cleared = keeper.Clear(result);
  result.set_launch_error(std::string(made.message()));
  if (!made.ok() || !cleared.ok()) {
    result.set_node(spec.nodes(0).name());
    result.set_fault(absl::StrCat("The space of job ", spec.job(),
                                  made.ok() ? " cannot be removed: " : " cannot be made: ",
                                  (made.ok() ? cleared : made).message()));
  }
  result.set_end_time(UnixSeconds(Now()));
  return result;
}

}  // namespace weft
