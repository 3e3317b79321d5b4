#include "pam/adoption.h"

#include <dirent.h>
#include <fcntl.h>
#include <sched.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <map>
#include <memory>
#include <stdexcept>
#include <system_error>
#include <tuple>

namespace weft::pam {
namespace {

void Require(bool succeeded, const std::string& what) {
  if (!succeeded) throw std::system_error(errno, std::generic_category(), what);
}

class File {
 public:
  File(const std::string& path, int flags) : fd_(open(path.c_str(), flags | O_CLOEXEC)) {}
  File(const File&) = delete;
  File& operator=(const File&) = delete;
  ~File() {
    if (fd_ >= 0) close(fd_);
  }

  int fd() const { return fd_; }
  // Empty if the file could not be opened.
  std::string Read() const {
    std::string bytes;
    std::array<char, 4096> buffer{};
    for (ssize_t count = 0;
         (count = TEMP_FAILURE_RETRY(read(fd_, buffer.data(), buffer.size()))) > 0;)
      bytes.append(buffer.data(), static_cast<size_t>(count));
    return bytes;
  }

 private:
  int fd_;
};

std::vector<std::string> ListRecords(const std::string& folder) {
  const std::unique_ptr<DIR, int (*)(DIR*)> directory(opendir(folder.c_str()), closedir);
  struct stat facts{};
  Require(directory && fstat(dirfd(directory.get()), &facts) == 0, folder);
  // A record says which namespace root is to enter.
  if (facts.st_uid != 0 || (facts.st_mode & (S_IWGRP | S_IWOTH)) != 0)
    throw std::runtime_error(folder + " can be written by others than root");
  std::vector<std::string> paths;
  while (const dirent* entry = readdir(directory.get())) {
    if (entry->d_name[0] != '.') paths.push_back(folder + "/" + entry->d_name);
  }
  return paths;
}

// A record outlasts its cgroups if the machine has lost power.
bool HasCgroups(const LoginNode& node) {
  return std::ranges::all_of(
      node.cgroups, [](const std::string& group) { return access(group.c_str(), F_OK) == 0; });
}

bool IsFrozen(const std::string& group) {
  return File(group + "/cgroup.freeze", O_RDONLY).Read().starts_with('1') ||
         File(group + "/freezer.state", O_RDONLY).Read().starts_with('F');
}

}  // namespace

std::vector<LocalJob> FindJobs(const std::string& spool, const std::string& node, uid_t uid) {
  std::map<uint32_t, LocalJob> by_id;
  for (const std::string& path : ListRecords(spool + kLoginsFolder)) {
    const File file(path, O_RDONLY | O_NOFOLLOW);
    const std::optional<LoginRecord> record = ParseLoginRecord(file.Read());
    struct stat facts{};
    if (!record || record->uid != uid || fstat(file.fd(), &facts) != 0) continue;
    const auto own = std::ranges::find_if(record->nodes, [&node](const LoginNode& each) {
      return (node.empty() || each.name == node) && HasCgroups(each);
    });
    if (own == record->nodes.end() || (by_id.contains(record->job) && !record->of_extern_step))
      continue;
    by_id[record->job] = {
        .id = record->job,
        .node = *own,
        .record_path = path,
        .started = std::chrono::seconds(facts.st_mtim.tv_sec) +
                   std::chrono::nanoseconds(facts.st_mtim.tv_nsec),
        .suspended = std::ranges::any_of(own->cgroups, IsFrozen),
        .awaits_prolog = access(PrologBarPath(path, own->name).c_str(), F_OK) == 0};
  }
  std::vector<LocalJob> jobs;
  jobs.reserve(by_id.size());
  for (auto& [id, job] : by_id) jobs.push_back(std::move(job));
  std::ranges::sort(jobs, [](const LocalJob& a, const LocalJob& b) {
    return std::tie(a.started, a.id) > std::tie(b.started, b.id);
  });
  return jobs;
}

void EnterCgroups(const LocalJob& job) {
  if (job.node.cgroups.empty()) throw std::runtime_error("the job has no cgroup");
  for (const std::string& group : job.node.cgroups) {
    const File members(group + "/cgroup.procs", O_WRONLY);
    Require(members.fd() >= 0 && write(members.fd(), "0", 1) == 1, group);
  }
}

void EnterNamespace(const LocalJob& job) {
  if (job.node.mount_namespace.empty()) return;
  const File mounts(job.node.mount_namespace, O_RDONLY | O_NONBLOCK);
  const File root(job.node.root, O_RDONLY | O_DIRECTORY);
  // The paths name the shepherd by its process id. If it still holds its lock now, no other process
  // can have had that id when they were opened.
  const File record(job.record_path, O_RDONLY);
  struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
  if (mounts.fd() < 0 || root.fd() < 0 || fcntl(record.fd(), F_GETLK, &whole) != 0 ||
      whole.l_type == F_UNLCK)
    throw std::runtime_error("the job's mount namespace is gone");
  Require(setns(mounts.fd(), CLONE_NEWNS) == 0 && fchdir(root.fd()) == 0 && chroot(".") == 0,
          "cannot enter the job's mount namespace");
}

}  // namespace weft::pam
