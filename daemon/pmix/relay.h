// Relays connections from a port that the shepherd has opened to that of the PMIx library, which
// cannot be given a socket to listen on.
#pragma once

#include <cstdint>

#include "os/file.h"

namespace weft {

// Starts a thread that joins each connection of `listener` to a new one to that loopback port.
void RelayToPort(Fd listener, uint16_t port);

}  // namespace weft
