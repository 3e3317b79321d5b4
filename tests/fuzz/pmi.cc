// What three ranks say to the PMI server. A NUL passes the turn to the next.
#include "absl/strings/str_split.h"
#include "pmi/pmi_server.h"
#include "tests/fuzz/fuzz.h"

namespace weft {

void Fuzz(Text input) {
  constexpr uint32_t kRanks = 3;
  PmiServer server("job", {0, 0, 1});
  uint32_t turn = 0;
  for (const Text bytes : absl::StrSplit(input, '\0')) {
    for (const PmiServer::Reply& reply : server.Receive(turn++ % kRanks, bytes).replies)
      Require(reply.rank < kRanks);
  }
}

}  // namespace weft
