// What the services of one controller share.
#pragma once

#include <grpcpp/support/sync_stream.h>

#include <atomic>
#include <functional>
#include <shared_mutex>

#include "daemon/controller/configurator.h"
#include "daemon/controller/engine.h"
#include "daemon/controller/services/fair_semaphore.h"
#include "daemon/controller/services/forecaster.h"
#include "daemon/controller/services/shown_config.h"
#include "daemon/controller/services/throttle.h"
#include "daemon/controller/services/user_mutexes.h"
#include "daemon/controller/standbys.h"
#include "daemon/controller/vitals_table.h"
#include "os/user_cache.h"
#include "store/archive.h"
#include "tls/authority.h"

namespace weft {

// What `scontrol shutdown` or `scontrol abort` has asked for.
enum class Shutdown : uint8_t { kNone, kControllers, kControllersAndAgents, kAbort };
struct ServiceContext {
  std::string name;  // This controller's host name.
  Engine& engine;
  Outboxes& outboxes;
  Configurator& configurator;
  const Authority* authority;  // Null until `weft init` has been run.
  Archive archive;
  // Set before the listeners stop. Stopping cancels every call, which must not be mistaken for
  // clients hanging up.
  std::atomic<bool> stopping = false;
  Forecaster forecaster;
  Throttle throttle;
  FairSemaphore listings;      // Held while one part of a listing is made.
  FairSemaphore explanations;  // Held by `weft why` and by will-run tests.
  std::mutex account_edits;    // Held so that each edit is planned on the result of the last.
  std::mutex imports;          // Held from the check of what is imported until it is stored.
  // A user's updates of dependencies take turns, because two that were checked on the same snapshot
  // could together make a cycle.
  UserMutexes job_updates;
  // Shared by reports of usage. A purge holds it alone while it turns records into sums, so that no
  // report counts both or neither.
  std::shared_mutex usage_reports;
  Standbys standbys;
  // Gives the lead to the named controller. Null unless this one was started with a standby.
  std::function<absl::Status(const std::string&)> hand_over;
  std::atomic<Shutdown> shutdown = Shutdown::kNone;
  // As Purger::SweepNow.
  std::function<absl::StatusOr<std::vector<std::string>>(const Settings&)> purge_now;

  UserCache users;
  VitalsTable vitals;
  ShownConfig shown_config;

  std::vector<ControllerSighting> SightControllers() {
    return standbys.Sight(engine.snapshot()->cluster().settings.hosts, name, engine.epoch());
  }
};

inline absl::Status SendDatabase(Archive& archive, grpc::ServerWriter<v1::Chunk>& writer) {
  return archive.Copy([&writer](std::string piece) {
    v1::Chunk chunk;
    chunk.set_data(std::move(piece));
    return writer.Write(chunk);
  });
}

}  // namespace weft
