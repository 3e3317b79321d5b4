// Folding a list and expanding it again gives the same names.
#include "base/hostlist.h"
#include "tests/fuzz/fuzz.h"

namespace weft {

void Fuzz(Text input) {
  const auto names = ExpandHostList(input);
  if (!names.ok()) return;
  Require(names->size() <= kMaxHosts);
  const auto again = ExpandHostList(FoldHostList(*names));
  Require(again.ok() && *again == *names);
}

}  // namespace weft
