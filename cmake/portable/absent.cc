// What Debian's static archives refer to, and a host with only glibc 2.28 does not have.
#include <sys/random.h>

#include <cstdint>

// NOLINTBEGIN(readability-identifier-naming, bugprone-reserved-identifier): the names are theirs.
extern "C" {

// glibc 2.32 sets this while a process has one thread, to spare it atomic operations. Zero is
// always correct.
char __libc_single_threaded = 0;

// libevent takes these from glibc 2.36. The kernel may return less than was asked for, or be
// interrupted.
void arc4random_buf(void* buffer, size_t size) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = getrandom(static_cast<char*>(buffer) + done, size - done, 0);
    if (count > 0) done += static_cast<size_t>(count);
  }
}
uint32_t arc4random() {
  uint32_t number = 0;
  arc4random_buf(&number, sizeof number);
  return number;
}

// hwloc asks udev about disks, which Weft does not look at. It goes on without udev if it gets no
// handle, and then calls none of the other functions.
void* udev_new() { return nullptr; }
void* udev_unref(void* /*udev*/) { return nullptr; }
void* udev_device_unref(void* /*device*/) { return nullptr; }
void* udev_device_new_from_subsystem_sysname(void* /*udev*/, const char* /*subsystem*/,
                                             const char* /*name*/) {
  return nullptr;
}
const char* udev_device_get_property_value(void* /*device*/, const char* /*key*/) {
  return nullptr;
}

// PMIx tries MUNGE at its start. If that fails, it identifies a client by the socket's credentials.
constexpr int kMungeFailure = 1;
int munge_encode(char** /*credential*/, void* /*context*/, const void* /*data*/, int /*size*/) {
  return kMungeFailure;
}
int munge_decode(const char* /*credential*/, void* /*context*/, void** /*data*/, int* /*size*/,
                 unsigned* /*uid*/, unsigned* /*gid*/) {
  return kMungeFailure;
}
const char* munge_strerror(int /*error*/) { return "this build has no MUNGE"; }
}
// NOLINTEND(readability-identifier-naming, bugprone-reserved-identifier)
