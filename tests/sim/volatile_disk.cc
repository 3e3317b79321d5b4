#include "tests/sim/volatile_disk.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace weft {

struct VolatileDisk::Handle {
  sqlite3_file base;
  VolatileDisk* disk;
  File* file;

  static Handle& Of(sqlite3_file* file) { return *reinterpret_cast<Handle*>(file); }

  static int Read(sqlite3_file* handle, void* buffer, int size, sqlite3_int64 offset) {
    const std::string& bytes = Of(handle).file->now;
    std::memset(buffer, 0, static_cast<size_t>(size));
    const size_t count = bytes.copy(static_cast<char*>(buffer), static_cast<size_t>(size),
                                    std::min(static_cast<size_t>(offset), bytes.size()));
    return count == static_cast<size_t>(size) ? SQLITE_OK : SQLITE_IOERR_SHORT_READ;
  }

  static int Sync(sqlite3_file* handle, int /*flags*/) {
    if (!Of(handle).disk->Works()) return SQLITE_IOERR_FSYNC;
    File& file = *Of(handle).file;
    for (const Write& write : std::exchange(file.unsynced, {})) Apply(write, file.synced);
    return SQLITE_OK;
  }

  static int Map(sqlite3_file* handle, int region, int size, int /*extend*/,
                 void volatile** memory) {
    std::deque<std::vector<char>>& regions = Of(handle).file->shared_memory;
    while (std::ssize(regions) <= region) regions.emplace_back(size);
    *memory = regions[static_cast<size_t>(region)].data();
    return SQLITE_OK;
  }

  static const sqlite3_io_methods kMethods;
};

// There is one connection at a time, so locks have nothing to do.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it holds only pointers to functions.
const sqlite3_io_methods VolatileDisk::Handle::kMethods = {
    .iVersion = 2,
    .xClose = [](sqlite3_file*) { return SQLITE_OK; },
    .xRead = Read,
    .xWrite =
        [](sqlite3_file* handle, const void* bytes, int size, sqlite3_int64 offset) {
          return Of(handle).disk->Change(
              *Of(handle).file,
              {offset, {static_cast<const char*>(bytes), static_cast<size_t>(size)}});
        },
    .xTruncate =
        [](sqlite3_file* handle, sqlite3_int64 size) {
          return Of(handle).disk->Change(*Of(handle).file, {size, ""});
        },
    .xSync = Sync,
    .xFileSize =
        [](sqlite3_file* handle, sqlite3_int64* size) {
          *size = std::ssize(Of(handle).file->now);
          return SQLITE_OK;
        },
    .xLock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xUnlock = [](sqlite3_file*, int) { return SQLITE_OK; },
    .xCheckReservedLock = [](sqlite3_file*, int* held) { return *held = 0; },
    .xFileControl = [](sqlite3_file*, int, void*) { return SQLITE_NOTFOUND; },
    .xSectorSize = [](sqlite3_file*) { return 512; },
    .xDeviceCharacteristics = [](sqlite3_file*) { return SQLITE_IOCAP_POWERSAFE_OVERWRITE; },
    .xShmMap = Map,
    .xShmLock = [](sqlite3_file*, int, int, int) { return SQLITE_OK; },
    .xShmBarrier = [](sqlite3_file*) {},
    .xShmUnmap =
        [](sqlite3_file* handle, int) {
          Of(handle).file->shared_memory.clear();
          return SQLITE_OK;
        }};

VolatileDisk::VolatileDisk() : system_(*sqlite3_vfs_find(nullptr)) {
  system_.zName = "volatile";
  system_.szOsFile = sizeof(Handle);
  system_.pAppData = this;
  system_.xOpen = [](sqlite3_vfs* system, const char* name, sqlite3_file* handle, int flags,
                     int* granted) {
    auto* disk = static_cast<VolatileDisk*>(system->pAppData);
    Handle::Of(handle) = {
        {&Handle::kMethods}, disk, &disk->files_[name == nullptr ? "temporary" : name]};
    if (granted != nullptr) *granted = flags;
    return SQLITE_OK;
  };
  system_.xDelete = [](sqlite3_vfs* system, const char* name, int) {
    auto* disk = static_cast<VolatileDisk*>(system->pAppData);
    if (!disk->Works()) return SQLITE_IOERR_DELETE;
    disk->files_.erase(name);
    return SQLITE_OK;
  };
  system_.xAccess = [](sqlite3_vfs* system, const char* name, int, int* exists) {
    const auto& files = static_cast<VolatileDisk*>(system->pAppData)->files_;
    *exists = files.contains(name) && !files.at(name).now.empty() ? 1 : 0;
    return SQLITE_OK;
  };
  system_.xFullPathname = [](sqlite3_vfs*, const char* name, int size, char* full) {
    sqlite3_snprintf(size, full, "%s", name);
    return SQLITE_OK;
  };
  sqlite3_vfs_register(&system_, 1);
}

VolatileDisk::~VolatileDisk() { sqlite3_vfs_unregister(&system_); }

void VolatileDisk::Apply(const Write& write, std::string& bytes) {
  const auto offset = static_cast<size_t>(write.offset);
  if (write.bytes.empty() || bytes.size() < offset) bytes.resize(offset);
  bytes.replace(offset, write.bytes.size(), write.bytes);
}

int VolatileDisk::Change(File& file, Write write) {
  if (!Works()) return SQLITE_FULL;
  Apply(write, file.now);
  file.unsynced.push_back(std::move(write));
  return SQLITE_OK;
}

void VolatileDisk::CutPower(std::mt19937_64& random) {
  const uint64_t kept_of_four = random() % 5;
  for (auto& [name, file] : files_) {
    for (const Write& write : std::exchange(file.unsynced, {})) {
      if (random() % 4 < kept_of_four) Apply(write, file.synced);
    }
    file.now = file.synced;
  }
}

}  // namespace weft
