#include "daemon/shepherd/extern_step.h"

#include <sys/socket.h>

#include <algorithm>
#include <list>

#include "daemon/shepherd/poller.h"
#include "exec/mount_space.h"
#include "exec/scratch.h"
#include "exec/step_cgroups.h"
#include "exec/step_folder.h"
#include "os/process.h"

namespace weft {
namespace {

class ExternStep {
 public:
  explicit ExternStep(const spool::ShepherdSpec& spec) : spec_(spec), cgroups_(spec) {
    for (int node = 0; !spec.extern_step().stem().empty() && node < spec.nodes_size(); ++node)
      scratch_.emplace_back(spec.extern_step(), node);
  }

  absl::Status Make() {
    WEFT_RETURN_IF_ERROR(cgroups_.Create());
    if (!spec_.extern_step().private_shm() &&
        std::ranges::none_of(scratch_, &Scratch::NeedsNamespace))
      return MakeRooms(nullptr);
    WEFT_ASSIGN_OR_RETURN(const MountSpace host, MountSpace::Current());
    absl::Status status = MakeInNamespace();
    status.Update(host.Enter());
    return status;
  }

  void Serve(const Fd& signals) {
    const std::string answer = job_namespace_.SerializeAsString();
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
          stopping |= command->kind() == spool::ShepherdCommand::STOP;
      });
      poller.Wait();
      std::erase_if(guests, [](const Fd& guest) { return !guest; });
    }
  }

  absl::Status Clear(v1::RunResult& result) {
    v1::RunResult used;
    cgroups_.Measure(used);
    result.set_job_peak_memory_bytes(used.job_peak_memory_bytes());
    std::ranges::for_each(scratch_, &Scratch::Abandon);
    spaces_.clear();
    absl::Status status;
    for (const Scratch& scratch : scratch_) status.Update(scratch.Remove());
    cgroups_.Remove();
    return status;
  }

 private:
  // Nodes that are stood in for have one /dev/shm, since MPI takes them for one host.
  absl::Status MakeInNamespace() {
    WEFT_RETURN_IF_ERROR(UnshareMounts());
    const auto& kept = spec_.extern_step().kept_paths();
    if (spec_.extern_step().private_shm())
      WEFT_RETURN_IF_ERROR(MountSharedMemory({kept.begin(), kept.end()}));
    WEFT_ASSIGN_OR_RETURN(const MountSpace common, MountSpace::Current());
    return MakeRooms(&common);
  }

  absl::Status MakeRooms(const MountSpace* common) {
    for (const spool::NodeSpec& node : spec_.nodes()) {
      const auto position = static_cast<size_t>(job_namespace_.rooms_size());
      spool::JobNamespace::Room& room = *job_namespace_.add_rooms();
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

  const spool::ShepherdSpec& spec_;
  StepCgroups cgroups_;
  std::vector<Scratch> scratch_;
  std::vector<MountSpace> spaces_;
  spool::JobNamespace job_namespace_;
};

}  // namespace

v1::RunResult Keep(const spool::ShepherdSpec& spec) {
  const Fd signals = WatchSignals();
  ExternStep extern_step(spec);
  v1::RunResult result;
  result.set_lost(spec.extern_step().only_sweep());
  const absl::Status made = result.lost() ? absl::OkStatus() : extern_step.Make();
  if (made.ok() && !result.lost()) extern_step.Serve(signals);
  const absl::Status cleared = extern_step.Clear(result);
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
