#include "exec/cgroup_roots.h"

#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>

#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"
#include "exec/cgroup.h"
#include "os/file.h"

namespace weft {
namespace {

// In v2 only a group without processes may give controllers to its children. The processes of the
// group that the agent was started in then move to this child of it.
constexpr Text kHostLeaf = "weft.host";

bool HasWord(Text list, char separator, Text word) {
  const std::vector<Text> words = absl::StrSplit(absl::StripAsciiWhitespace(list), separator);
  return std::ranges::find(words, word) != words.end();
}

std::vector<std::string> Lines(const std::string& path) {
  return absl::StrSplit(ReadFile(path).value_or(""), '\n', absl::SkipEmpty());
}

// The directory of `parent`, or failing that of this process's group: in v2 if `controller` is
// empty, otherwise in v1.
std::string BaseGroup(Text controller, const std::string& parent) {
  std::string own;
  for (const std::string& line : Lines("/proc/self/cgroup")) {
    const std::vector<Text> fields = absl::StrSplit(line, absl::MaxSplits(':', 2));
    if (fields.size() == 3 && HasWord(fields[1], ',', controller)) own = std::string(fields[2]);
  }
  for (const std::string& line : Lines("/proc/self/mountinfo")) {
    // "ID PARENT DEVICE ROOT MOUNT-POINT ... - TYPE SOURCE OPTIONS"
    const std::vector<Text> fields = absl::StrSplit(line, ' ');
    const Text type = fields.at(fields.size() - 3);
    Text below = own;
    if ((controller.empty() ? type == "cgroup2"
                            : type == "cgroup" && HasWord(fields.back(), ',', controller)) &&
        !own.empty() && absl::ConsumePrefix(&below, absl::StripSuffix(fields[3], "/"))) {
      std::string named = absl::StrCat(fields[4], parent);
      if (!parent.empty() && Exists(named)) return named;
      return absl::StrCat(fields[4], absl::StripSuffix(below, "/"));
    }
  }
  return "";
}

void MoveProcesses(const std::string& from, const std::string& to) {
  for (const std::string& pid : Lines(from + "/cgroup.procs"))
    SetCgroupFile(to, "cgroup.procs", pid).IgnoreError();
}

bool Delegate(const std::string& group, Text controller) {
  return SetCgroupFile(group, "cgroup.subtree_control", absl::StrCat("+", controller)).ok();
}

// Gives `controller` to the children of `root`, which is a child of `base`.
bool EnableUnified(const std::string& base, const std::string& root, Text controller) {
  constexpr int kAttempts = 5;  // Processes may fork while they are being moved.
  if (!HasWord(ReadFile(base + "/cgroup.controllers").value_or(""), ' ', controller)) return false;
  const std::string leaf = absl::StrCat(base, "/", kHostLeaf);
  for (int attempt = 0; attempt < kAttempts && !Delegate(base, controller); ++attempt) {
    if (!MakeCgroup(leaf).ok()) return false;
    MoveProcesses(base, leaf);
  }
  return Delegate(root, controller);
}

// A v1 cpuset starts empty. Those beneath this one will start as copies of their parents.
absl::Status InheritCpuset(const std::string& root) {
  for (const Text file : {"cpuset.mems", "cpuset.cpus"}) {
    WEFT_ASSIGN_OR_RETURN(const std::string all,
                          ReadFile(absl::StrCat(DirectoryOf(root), "/", file)));
    WEFT_RETURN_IF_ERROR(SetCgroupFile(root, file, all));
  }
  return SetCgroupFile(root, "cgroup.clone_children", "1");
}

std::string MakeLegacyRoot(Text controller, const std::string& name, const std::string& parent) {
  const std::string base = BaseGroup(controller, parent);
  std::string root = absl::StrCat(base, "/", name);
  if (base.empty() || !MakeCgroup(root).ok()) return "";
  if (controller == "cpuset" && !InheritCpuset(root).ok()) {
    rmdir(root.c_str());
    return "";
  }
  return root;
}

bool CanFilterDevices(const std::string& root) {
  const std::string trial = root + "/trial";
  const bool works = !root.empty() && MakeCgroup(trial).ok() && AttachDeviceFilter(trial, {}).ok();
  if (!root.empty()) rmdir(trial.c_str());
  return works;
}

void RestoreHost(const std::string& base) {
  const std::string leaf = absl::StrCat(base, "/", kHostLeaf);
  if (ChildCgroups(base) != std::vector{leaf}) return;
  for (const Text controller : {"-memory", "-cpuset", "-pids"})
    SetCgroupFile(base, "cgroup.subtree_control", controller).IgnoreError();
  MoveProcesses(leaf, base);
  rmdir(leaf.c_str());
}

}  // namespace

uint32_t ProcessBudget() {
  constexpr int64_t kUsual = 32768;
  return static_cast<uint32_t>(
      std::min(ReadNumberFile("/proc/sys/kernel/pid_max").value_or(kUsual),
               ReadNumberFile("/proc/sys/kernel/threads-max").value_or(kUsual)) /
      4 * 3);
}

spool::CgroupRoots MakeCgroupRoots(const std::string& name, const std::string& parent) {
  spool::CgroupRoots roots;
  std::string base = BaseGroup("", parent);
  if (BaseName(base) == kHostLeaf) base = DirectoryOf(base);
  const std::string root = absl::StrCat(base, "/", name);
  if (!base.empty() && MakeCgroup(root).ok()) roots.set_unified(root);
  const auto find = [&](Text controller) {
    return !roots.unified().empty() && EnableUnified(base, root, controller)
               ? root
               : MakeLegacyRoot(controller, name, parent);
  };
  roots.set_memory(find("memory"));
  roots.set_cpuset(find("cpuset"));
  roots.set_pids(find("pids"));
  if (!roots.pids().empty())
    SetCgroupFile(roots.pids(), "pids.max", absl::StrCat(ProcessBudget())).IgnoreError();
  roots.set_devices(CanFilterDevices(roots.unified()) ? root
                                                      : MakeLegacyRoot("devices", name, parent));
  roots.set_freezer(!roots.unified().empty() && Exists(root + "/cgroup.freeze")
                        ? root
                        : MakeLegacyRoot("freezer", name, parent));
  return roots;
}

bool CgroupRootsExist(const spool::CgroupRoots& roots) {
  const std::vector<std::string> directories = Hierarchies(roots);
  return !directories.empty() && std::ranges::all_of(directories, Exists);
}

void RemoveCgroupRoots(const spool::CgroupRoots& roots) {
  Cgroup(roots, "").Remove();
  if (!roots.unified().empty()) RestoreHost(DirectoryOf(roots.unified()));
}

}  // namespace weft
