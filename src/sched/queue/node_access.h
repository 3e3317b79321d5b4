// Works out which nodes reservations and node leases leave to a job.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "model/reservation.h"
#include "sched/placement/shape.h"

namespace weft {

// Looks up the nodes of each reservation and node lease once, so that no job class has to.
class NodeAccessTable {
 public:
  struct Reserved {
    const Reservation* reservation = nullptr;
    std::vector<NodeIndex> nodes;  // Ascending.
    int64_t cpus = 0;
    TresValues most;  // The generic resources and licences of which its jobs can have no more.
  };

  NodeAccessTable(const Layout& layout, std::shared_ptr<const Reservations> reservations);

  const std::shared_ptr<const Reservations>& reservations() const { return reservations_; }
  // Null if no reservation has this name.
  const Reserved* Find(const std::string& reservation) const;
  // The names of the MAGNETIC reservations, in order of creation.
  const std::vector<std::string>& magnetic() const { return magnetic_; }
  bool HoldsLease(const std::string& user, const std::string& partition) const;
  // `reservation` is the name that the job gives, if any. Node leases do not apply to a job that is
  // confined to a reservation.
  NodeAccess AccessOf(const std::string& reservation, const std::string& partition,
                      const std::string& user) const;

  // Whether AccessOf, for any user, and what the reservation holds are the same in both tables.
  bool SameAccess(const NodeAccessTable& other, const std::string& reservation,
                  const std::string& partition) const;

 private:
  using Leases = std::map<std::string, std::vector<NodeIndex>>;  // By user. Each list is ascending.

  void AddLease(const Layout& layout, const std::string& user, const std::vector<NodeIndex>& nodes);
  const Leases& LeasesIn(const std::string& partition) const;

  std::shared_ptr<const Reservations> reservations_;  // Keeps alive what reserved_ points to.
  std::map<std::string, Reserved> reserved_;          // By name.
  std::map<std::string, Leases> leases_;              // By partition.
  std::vector<std::string> magnetic_;
};

}  // namespace weft
