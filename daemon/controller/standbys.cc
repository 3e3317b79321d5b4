#include "daemon/controller/standbys.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "os/process.h"

namespace weft {
namespace {

// A standby reports several times a second.
constexpr Duration kLongestStandbySilence(3);

}  // namespace

v1::StandbyOrders Standbys::NoteReport(const v1::StandbyReport& report) {
  const std::scoped_lock lock(mutex_);
  const auto [entry, is_new] = heard_.try_emplace(report.name());
  if (is_new || SinceBoot() - entry->second.at > kLongestStandbySilence)
    spdlog::info("the controller {} stands by, at batch {}", report.name(), report.sequence());
  entry->second = {SinceBoot(), report, orders_shutdown_};
  v1::StandbyOrders orders;
  orders.set_shut_down(orders_shutdown_);
  return orders;
}

void Standbys::OrderShutdown() {
  const std::scoped_lock lock(mutex_);
  orders_shutdown_ = true;
}

bool Standbys::HaveHeardOfShutdown() {
  const std::scoped_lock lock(mutex_);
  return std::ranges::all_of(heard_, [](const auto& each) {
    return each.second.was_told_to_shut_down ||
           SinceBoot() - each.second.at > kLongestStandbySilence;
  });
}

bool Standbys::HasCaughtUp(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  const auto heard = heard_.find(name);
  return heard != heard_.end() && heard->second.report.sequence() > 0;
}

v1::Controllers Standbys::Describe(const HostSettings& hosts, const std::string& leader,
                                   uint64_t sequence) {
  std::vector<ControllerHost> all =
      hosts.HasStandby() ? hosts.controllers : std::vector<ControllerHost>();
  if (std::ranges::count(all, leader, &ControllerHost::name) == 0) all.push_back({leader});
  v1::Controllers controllers;
  const std::scoped_lock lock(mutex_);
  for (const ControllerHost& host : all) {
    v1::ControllerStatus& status = *controllers.add_all();
    status.set_name(host.name);
    status.set_leads(host.name == leader);
    status.set_is_up(host.name == leader);
    const auto heard = heard_.find(host.name);
    if (status.leads() || heard == heard_.end()) continue;
    const v1::StandbyReport& report = heard->second.report;
    const std::chrono::milliseconds silence = SinceBoot() - heard->second.at;
    status.set_is_up(silence <= kLongestStandbySilence);
    status.set_heard_at(UnixSeconds(Now() - std::chrono::floor<Duration>(silence)));
    if (report.sequence() >= sequence) continue;
    status.set_lag_batches(sequence - report.sequence());
    status.set_lag(std::chrono::floor<Duration>(
                       silence + std::chrono::milliseconds(report.millis_since_up_to_date()))
                       .count());
  }
  return controllers;
}

std::vector<ControllerSighting> Standbys::Sight(const HostSettings& hosts,
                                                const std::string& leader, uint64_t epoch) {
  const v1::Controllers controllers = Describe(hosts, leader, /*sequence=*/0);
  std::vector<ControllerSighting> sightings;
  for (const v1::ControllerStatus& each : controllers.all())
    sightings.push_back({each.name(), each.is_up(), each.leads() ? epoch : 0});
  return sightings;
}

bool Standbys::HasWaitedForReports() const {
  return SinceBoot() - made_at_ > 2 * kLongestStandbySilence;
}

}  // namespace weft
