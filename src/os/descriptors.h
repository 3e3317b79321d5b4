// Acts on all of a process's descriptors at once. Neither function allocates memory or takes a
// lock, so the child of a process with threads may call them.
#pragma once

namespace weft {

// Closes `first` and every higher descriptor.
void CloseFrom(int first);
// Has the next exec close them instead.
void CloseOnExecFrom(int first);

}  // namespace weft
