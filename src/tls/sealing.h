// Keyed digests and encryption, for data that leaves the controller and comes back.
#pragma once

#include <string>

#include "base/status.h"

namespace weft {

// HMAC-SHA-256.
std::string Seal(Text key, Text data);
bool HasSeal(Text key, Text data, Text seal);

// AES-256-GCM, with a key of 32 bytes. Decrypt fails on anything that Encrypt did not make with the
// same key.
absl::StatusOr<std::string> Encrypt(Text key, Text plain);
absl::StatusOr<std::string> Decrypt(Text key, Text sealed);

}  // namespace weft
