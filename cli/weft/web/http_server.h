// The dashboard's HTTP server: cpp-httplib, with the limits that the library lacks.
#pragma once

#include <httplib.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <string>

#include "base/status.h"
#include "os/file.h"

namespace weft {

// The library parses the request line, routes the request and formats the response. This class does
// all the reading and writing, because version 0.11 is unsafe with untrusted clients:
//
//   - It does not clamp a Range, and so sends whatever lies in memory beyond the page.
//   - It does not limit a chunked body, the length of a line, or the number of headers.
//   - Its time-outs apply to each read and write, so eight slow clients hold all its threads.
//   - It compresses with Brotli on request, which takes seconds for a large cluster.
//
// No page depends on a header or a body, so the library and the handlers never see either. Each
// connection carries one request.
class HttpServer : private httplib::Server {
 public:
  HttpServer();

  using Server::Get;
  using Server::set_default_headers;

  // Returns the port, which is any free one if `port` is zero.
  absl::StatusOr<int> Bind(const std::string& address, int port);
  // Serves each connection on a thread of its own, until the process ends.
  [[noreturn]] void Serve();

 private:
  struct Connection {
    Fd socket;
    bool in_handler = false;  // If false, the connection is waiting for its client.
  };
  using Connections = std::list<Connection>;

  Connections::iterator Admit(Fd socket);
  void Answer(Connection& connection);
  std::string Respond(Text request_line);
  void SetInHandler(Connection& connection, bool in_handler);
  void Close(Connections::iterator connection);

  std::mutex mutex_;
  std::condition_variable changed_;
  Connections connections_;  // The oldest comes first.
};

}  // namespace weft
