#include "exec/machine.h"

#include <hwloc.h>
#include <unistd.h>

#include "absl/cleanup/cleanup.h"

namespace weft {

std::vector<uint32_t> Machine::ThreadsOf(const IndexSet& cpus, uint32_t node_cpus) const {
  std::vector<uint32_t> found;
  if (node_cpus != threads.size() && node_cpus != cores) return found;
  const size_t each = threads.size() / node_cpus;
  cpus.ForEach([&](uint32_t cpu) {
    for (size_t i = cpu * each; i < std::min((cpu + 1) * each, threads.size()); ++i)
      found.push_back(threads[i]);
  });
  return found;
}

absl::StatusOr<Machine> DetectMachine() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) return absl::InternalError("hwloc cannot start");
  const absl::Cleanup destroy = [topology] { hwloc_topology_destroy(topology); };
  hwloc_topology_set_flags(
      topology, HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM | HWLOC_TOPOLOGY_FLAG_RESTRICT_TO_CPUBINDING);
  if (hwloc_topology_load(topology) != 0)
    return absl::InternalError("hwloc cannot read this machine's topology");

  const auto count = [topology](hwloc_obj_type_t type) {
    return static_cast<uint32_t>(std::max(hwloc_get_nbobjs_by_type(topology, type), 1));
  };
  Machine machine{.sockets = count(HWLOC_OBJ_PACKAGE), .cores = count(HWLOC_OBJ_CORE)};
  for (uint32_t i = 0; i < count(HWLOC_OBJ_PU); ++i) {
    machine.threads.push_back(hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, i)->os_index);
  }
  if (hwloc_get_root_obj(topology)->symmetric_subtree == 0 ||
      hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_CORE) <= 0) {
    machine.sockets = 1;
    machine.cores = count(HWLOC_OBJ_PU);
  }
  machine.memory = Mib(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / Mib(1).bytes());
  return machine;
}

}  // namespace weft
