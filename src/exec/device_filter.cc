#include "exec/device_filter.h"

#include <fcntl.h>
#include <linux/bpf.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <optional>

#include "exec/cgroup.h"
#include "os/file.h"

namespace weft {
namespace {

std::optional<spool::DeviceRule> RuleFor(const std::string& path) {
  struct stat facts{};
  if (stat(path.c_str(), &facts) != 0 || (!S_ISCHR(facts.st_mode) && !S_ISBLK(facts.st_mode)))
    return std::nullopt;
  spool::DeviceRule rule;
  rule.set_block(S_ISBLK(facts.st_mode));
  rule.set_major_number(major(facts.st_rdev));
  rule.set_minor_number(minor(facts.st_rdev));
  return rule;
}

bpf_insn Load(uint8_t target, size_t offset) {
  return {BPF_LDX | BPF_MEM | BPF_W, target, BPF_REG_1, static_cast<int16_t>(offset), 0};
}
bpf_insn SkipUnless(uint8_t source, uint32_t value, int16_t count) {
  return {BPF_JMP | BPF_JNE, source, 0, count, static_cast<int32_t>(value)};
}

void AddVerdict(bool allow, std::vector<bpf_insn>& program) {
  program.push_back({BPF_ALU64 | BPF_MOV, BPF_REG_0, 0, 0, allow ? 1 : 0});
  program.push_back({BPF_JMP | BPF_EXIT, 0, 0, 0, 0});
}

std::vector<bpf_insn> Compile(const DeviceRules& rules) {
  constexpr int32_t kTypeMask = 0xFFFF;
  std::vector<bpf_insn> program = {Load(BPF_REG_2, offsetof(bpf_cgroup_dev_ctx, access_type)),
                                   {BPF_ALU | BPF_AND, BPF_REG_2, 0, 0, kTypeMask},
                                   Load(BPF_REG_3, offsetof(bpf_cgroup_dev_ctx, major)),
                                   Load(BPF_REG_4, offsetof(bpf_cgroup_dev_ctx, minor))};
  for (const spool::DeviceRule& rule : rules) {
    const int16_t rest = rule.has_minor_number() ? 3 : 2;
    program.push_back(SkipUnless(BPF_REG_3, rule.major_number(), static_cast<int16_t>(rest + 1)));
    program.push_back(
        SkipUnless(BPF_REG_2, rule.block() ? BPF_DEVCG_DEV_BLOCK : BPF_DEVCG_DEV_CHAR, rest));
    if (rule.has_minor_number()) program.push_back(SkipUnless(BPF_REG_4, rule.minor_number(), 2));
    AddVerdict(rule.allow(), program);
  }
  AddVerdict(true, program);
  return program;
}

int Bpf(bpf_cmd command, bpf_attr& attributes) {
  return static_cast<int>(syscall(SYS_bpf, command, &attributes, sizeof attributes));
}

// Names the cgroup that caches the program for these rules. If the name is too long for a file, the
// program is simply not cached.
std::string NameOf(const DeviceRules& rules) {
  std::string name;
  for (const spool::DeviceRule& rule : rules)
    absl::StrAppend(&name, rule.allow() ? "+" : "-", rule.block() ? "b" : "", rule.major_number(),
                    rule.has_minor_number() ? absl::StrCat(":", rule.minor_number()) : "");
  return name;
}

Fd ProgramOn(const std::string& directory) {
  const absl::StatusOr<Fd> group = Open(directory, O_RDONLY | O_DIRECTORY);
  if (!group.ok()) return {};
  uint32_t id = 0;
  bpf_attr attributes;
  std::memset(&attributes, 0, sizeof attributes);
  attributes.query.target_fd = static_cast<uint32_t>(group->get());
  attributes.query.attach_type = BPF_CGROUP_DEVICE;
  attributes.query.prog_ids = reinterpret_cast<uintptr_t>(&id);
  attributes.query.prog_cnt = 1;
  if (Bpf(BPF_PROG_QUERY, attributes) != 0 || id == 0) return {};
  bpf_attr lookup;
  std::memset(&lookup, 0, sizeof lookup);
  lookup.prog_id = id;
  return Fd(Bpf(BPF_PROG_GET_FD_BY_ID, lookup));
}

absl::Status Attach(const Fd& program, const std::string& directory) {
  WEFT_ASSIGN_OR_RETURN(const Fd group, Open(directory, O_RDONLY | O_DIRECTORY));
  bpf_attr attributes;
  std::memset(&attributes, 0, sizeof attributes);
  attributes.target_fd = static_cast<uint32_t>(group.get());
  attributes.attach_bpf_fd = static_cast<uint32_t>(program.get());
  attributes.attach_type = BPF_CGROUP_DEVICE;
  attributes.attach_flags = BPF_F_ALLOW_MULTI;
  return Bpf(BPF_PROG_ATTACH, attributes) == 0 ? absl::OkStatus()
                                               : SystemError("cannot attach the device filter");
}

}  // namespace

bool IsDeviceFile(const std::string& path) { return RuleFor(path).has_value(); }

DeviceRules MakeDeviceRules(const std::vector<std::string>& all,
                            const std::vector<std::string>& own) {
  DeviceRules rules;
  for (const std::string& path : own) {
    if (auto rule = RuleFor(path)) {
      rule->set_allow(true);
      rules.Add(*std::move(rule));
    }
  }
  const int allowed = rules.size();
  std::optional<spool::DeviceRule> instances;
  for (const std::string& path : all) {
    std::optional<spool::DeviceRule> rule = RuleFor(path);
    if (rule && BaseName(DirectoryOf(path)) == "nvidia-caps") instances = rule;
    if (rule && std::ranges::count(own, path) == 0) rules.Add(*std::move(rule));
  }
  // This covers the MIG instances that are created while the job runs.
  if (instances) {
    instances->clear_minor_number();
    rules.Add(*std::move(instances));
  }
  return rules.size() > allowed ? rules : DeviceRules();
}

absl::Status AttachDeviceFilter(const std::string& directory, const DeviceRules& rules,
                                const std::string& cache) {
  const std::string holder = cache.empty() ? "" : absl::StrCat(cache, "/", NameOf(rules));
  if (const Fd known = ProgramOn(holder)) return Attach(known, directory);
  const std::vector<bpf_insn> code = Compile(rules);
  bpf_attr attributes;
  std::memset(&attributes, 0, sizeof attributes);
  attributes.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
  attributes.insn_cnt = static_cast<uint32_t>(code.size());
  attributes.insns = reinterpret_cast<uintptr_t>(code.data());
  attributes.license = reinterpret_cast<uintptr_t>("");
  const Fd program(Bpf(BPF_PROG_LOAD, attributes));
  if (!program) return SystemError("cannot load the device filter");
  constexpr nlink_t kMostHolders = 64;
  if (struct stat facts{}; !cache.empty() && MakeDirectory(cache, 0755).ok() &&
                           stat(cache.c_str(), &facts) == 0 && facts.st_nlink < kMostHolders &&
                           mkdir(holder.c_str(), 0755) == 0)
    Attach(program, holder).IgnoreError();
  return Attach(program, directory);
}

absl::Status DenyDevices(const std::string& directory, const DeviceRules& rules) {
  for (const spool::DeviceRule& rule : rules) {
    if (rule.allow() || !rule.has_minor_number()) continue;
    WEFT_RETURN_IF_ERROR(SetCgroupFile(directory, "devices.deny",
                                       absl::StrCat(rule.block() ? "b " : "c ", rule.major_number(),
                                                    ":", rule.minor_number(), " rwm")));
  }
  return absl::OkStatus();
}

}  // namespace weft
