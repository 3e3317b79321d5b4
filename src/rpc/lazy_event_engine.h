// Spares a client the threads of gRPC's event engine.
#pragma once

namespace weft {

// gRPC makes its event engine with the first channel, and the engine starts a thread for each core
// of the machine, up to 32, and one for timers. Calls over a Unix socket hardly ever use them.
// After this call, which must precede the first channel, the engine starts only when it is used.
void StartEventEngineOnDemand();

}  // namespace weft
