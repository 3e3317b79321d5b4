#include "sched/queue/node_access.h"

#include <algorithm>
#include <numeric>

#include "sched/placement/reservation_windows.h"

namespace weft {
namespace {

NodeAccessTable::Reserved LookUpNodes(const Layout& layout, const Reservation& reservation) {
  NodeAccessTable::Reserved reserved{&reservation};
  for (const auto& [name, socket_cpus, gres] : reservation.nodes) {
    const std::optional<NodeIndex> index = layout.FindNode(name);
    if (index) reserved.nodes.push_back(*index);
    if (index && socket_cpus.empty())
      reserved.cpus += layout.cluster().nodes[*index].EffectiveCpus();
    reserved.cpus = std::accumulate(socket_cpus.begin(), socket_cpus.end(), reserved.cpus);
  }
  std::ranges::sort(reserved.nodes);
  if (reservation.ConfinesToNodes())
    reserved.most = TresOf(0, Mib(), 0, reservation.GresCounts(), {});
  if (!reservation.flex) AddTres(reserved.most, TresOf(0, Mib(), 0, {}, reservation.licenses), 1);
  return reserved;
}

void MergeAscending(const std::vector<NodeIndex>& more, std::vector<NodeIndex>& nodes) {
  std::ranges::inplace_merge(nodes, nodes.insert(nodes.end(), more.begin(), more.end()));
}

}  // namespace

NodeAccessTable::NodeAccessTable(const Layout& layout,
                                 std::shared_ptr<const Reservations> reservations)
    : reservations_(std::move(reservations)) {
  for (const Reservation& reservation : *reservations_) {
    Reserved reserved = LookUpNodes(layout, reservation);
    if (reservation.is_lease) {
      AddLease(layout, reservation.users.front(), reserved.nodes);
    } else {
      reserved_.emplace(reservation.name, std::move(reserved));
      if (reservation.magnetic) magnetic_.push_back(reservation.name);
    }
  }
}

void NodeAccessTable::AddLease(const Layout& layout, const std::string& user,
                               const std::vector<NodeIndex>& nodes) {
  for (const Partition& partition : layout.cluster().partitions) {
    const auto is_inside = [&partition](NodeIndex node) {
      return std::ranges::binary_search(partition.nodes, node);
    };
    // A node of another partition counts too if a job with --exclusive=topo could take its leaf.
    std::vector<NodeIndex> inside = nodes;
    std::erase_if(inside, [&](NodeIndex node) {
      return !is_inside(node) && std::ranges::none_of(layout.LeafOf(partition, node), is_inside);
    });
    if (!inside.empty()) MergeAscending(inside, leases_[partition.name][user]);
  }
}

const NodeAccessTable::Reserved* NodeAccessTable::Find(const std::string& reservation) const {
  const auto found = reserved_.find(reservation);
  return found == reserved_.end() ? nullptr : &found->second;
}

const NodeAccessTable::Leases& NodeAccessTable::LeasesIn(const std::string& partition) const {
  static const Leases none;
  const auto found = leases_.find(partition);
  return found == leases_.end() ? none : found->second;
}

bool NodeAccessTable::HoldsLease(const std::string& user, const std::string& partition) const {
  return LeasesIn(partition).contains(user);
}

NodeAccess NodeAccessTable::AccessOf(const std::string& reservation, const std::string& partition,
                                     const std::string& user) const {
  NodeAccess access;
  if (const Reserved* reserved = Find(reservation)) {
    access.reservation_id = ReservationIdOf(reservation);
    access.confined = reserved->reservation->ConfinesToNodes();
    (access.confined ? access.reserved : access.own) = reserved->nodes;
    if (access.confined) return access;
  }
  for (const auto& [holder, nodes] : LeasesIn(partition))
    MergeAscending(nodes, holder == user ? access.own : access.lent_out);
  return access;
}

bool NodeAccessTable::SameAccess(const NodeAccessTable& other, const std::string& reservation,
                                 const std::string& partition) const {
  const Reserved* ours = Find(reservation);
  const Reserved* theirs = other.Find(reservation);
  if ((ours == nullptr) != (theirs == nullptr)) return false;
  const auto facts = [](const Reserved& each) {
    return std::tuple(each.reservation->ConfinesToNodes(), each.reservation->licenses.empty(),
                      each.cpus);
  };
  if (ours != nullptr && (facts(*ours) != facts(*theirs) || ours->nodes != theirs->nodes ||
                          ours->most != theirs->most))
    return false;
  return (ours != nullptr && ours->reservation->ConfinesToNodes()) ||
         LeasesIn(partition) == other.LeasesIn(partition);
}

}  // namespace weft
