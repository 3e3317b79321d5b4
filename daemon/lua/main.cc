// weft-lua: the process in which one of a site's Lua scripts runs, so that no fault of the script
// can harm the program that calls it. This file sets the limits; prelude.lua serves the calls.
//
//     weft-lua SECONDS BYTES DIRECTORY      with a socket to the caller as descriptor 3
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <lua.hpp>

#include "prelude.h"

namespace {

constexpr int kSocket = 3;
// The caller enforces the time limit. The alarm is for when the caller has died.
constexpr unsigned kAlarmMargin = 2;

struct Limits {
  unsigned seconds = 0;
  size_t bytes = 0;
  size_t used_bytes = 0;
};

void* Allocate(void* context, void* block, size_t old_size, size_t new_size) {
  Limits& limits = *static_cast<Limits*>(context);
  const size_t others = limits.used_bytes - (block == nullptr ? 0 : old_size);
  if (new_size == 0) {
    std::free(block);
    limits.used_bytes = others;
    return nullptr;
  }
  if (new_size > limits.bytes - others) return nullptr;
  void* resized = std::realloc(block, new_size);
  if (resized != nullptr) limits.used_bytes = others + new_size;
  return resized;
}

// Ends this process and the programs that the script has started.
void KillOwnGroup(int /*signal*/) { kill(-getpid(), SIGKILL); }

// set_busy(BOOLEAN): starts or stops the alarm.
int SetBusy(lua_State* lua) {
  void* limits = nullptr;
  lua_getallocf(lua, &limits);
  alarm(lua_toboolean(lua, 1) != 0 ? static_cast<Limits*>(limits)->seconds + kAlarmMargin : 0);
  return 0;
}

void PushSocket(lua_State* lua, const char* mode) {
  auto* stream = static_cast<luaL_Stream*>(lua_newuserdata(lua, sizeof(luaL_Stream)));
  stream->f = fdopen(kSocket, mode);
  stream->closef = [](lua_State*) { return 0; };
  luaL_setmetatable(lua, LUA_FILEHANDLE);
}

int Complain(const char* text) {
  static_cast<void>(std::fprintf(stderr, "weft-lua: %s\n", text));
  return 1;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 || fcntl(kSocket, F_SETFD, FD_CLOEXEC) != 0)
    return Complain("this program is started by Weft's other programs, not by hand");
  if (chdir(argv[3]) != 0) Complain("cannot enter the working directory, so the script runs in /");
  Limits limits{static_cast<unsigned>(std::strtoul(argv[1], nullptr, 10)),
                std::strtoull(argv[2], nullptr, 10)};
  static_cast<void>(std::signal(SIGALRM, KillOwnGroup));
  lua_State* lua = lua_newstate(Allocate, &limits);
  if (lua == nullptr) return Complain("not enough memory");
  luaL_openlibs(lua);
  if (luaL_loadbuffer(lua, kPrelude, std::strlen(kPrelude), "=prelude") != LUA_OK)
    return Complain(lua_tostring(lua, -1));
  PushSocket(lua, "r");
  PushSocket(lua, "w");
  lua_pushcfunction(lua, SetBusy);
  if (lua_pcall(lua, 3, 0, 0) != LUA_OK) return Complain(lua_tostring(lua, -1));
  alarm(limits.seconds);
  lua_close(lua);  // Flushes the files that the script has left open.
  return 0;
}
