// What the services of one controller share.
#pragma once

#include <grpcpp/support/sync_stream.h>

#include "daemon/controller/client_keepalive.h"
#include "daemon/controller/configurator.h"
#include "daemon/controller/engine.h"
#include "daemon/controller/forecaster.h"
#include "daemon/controller/step_queues.h"
#include "daemon/controller/throttle.h"
#include "daemon/controller/turnstile.h"
#include "os/user_cache.h"
#include "store/archive.h"
#include "tls/authority.h"

namespace weft {

struct ServiceContext {
  std::string name;  // Of this controller's host.
  Engine& engine;
  Outboxes& outboxes;
  Configurator& configurator;
  const Authority* authority;  // Null until `weft init` has been run.
  Archive archive;
  ClientKeepalive keepalive{engine, authority != nullptr};
  Forecaster forecaster;
  Throttle throttle;
  Turnstile listings;        // Passed again for each part.
  Turnstile explanations;    // And the forecasts of --test-only.
  std::mutex account_edits;  // Each is planned on the result of the one before.
  // By uid. Two updates that were checked on one snapshot could make a cycle between them.
  std::array<std::mutex, 64> dependency_updates;
  StepQueues step_queues;
  UserCache users;
};

inline absl::Status SendDatabase(Archive& archive, grpc::ServerWriter<v1::Chunk>& writer) {
  return archive.Copy([&writer](std::string piece) {
    v1::Chunk chunk;
    chunk.set_data(std::move(piece));
    return writer.Write(chunk);
  });
}

}  // namespace weft
