// The HTTP server of the dashboard and of slurmrestd: cpp-httplib, with the limits that the library
// lacks.
#pragma once

#include <httplib.h>

#include <condition_variable>
#include <list>
#include <mutex>
#include <string>
#include <vector>

#include "base/status.h"
#include "cli/http/connection.h"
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
// So the library and the handlers see only the headers that Settings names, and only a body of a
// stated and allowed length. Each connection carries one request.
class HttpServer : private httplib::Server {
 public:
  struct Settings {
    std::vector<Text> headers;
    size_t longest_body = 0;  // Zero: bodies are not read.
    TlsContext tls;           // May be null.
    size_t most_connections = 256;
  };

  // The server sets this header to the client's uid, if the request came over a Unix socket.
  static constexpr const char* kPeerHeader = "Weft-Peer-Uid";

  HttpServer() : HttpServer(Settings()) {}
  explicit HttpServer(Settings settings);

  using Server::Delete;
  using Server::Get;
  using Server::Post;
  using Server::set_default_headers;

  // Returns the port, which is any free one if `port` is zero.
  absl::StatusOr<int> Bind(const std::string& address, int port);
  // The alternative to Bind. Every user may connect, if the folder lets them.
  absl::Status BindUnixSocket(const std::string& path);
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
  // Returns the request as the library is to see it, or else sets `refusal`.
  std::string ReadRequest(int socket, HttpConnection& client, std::string& refusal) const;
  std::string Respond(const std::string& request);
  void SetInHandler(Connection& connection, bool in_handler);
  void Close(Connections::iterator connection);

  Settings settings_;
  bool is_unix_socket_ = false;
  std::mutex mutex_;
  std::condition_variable changed_;
  Connections connections_;  // The oldest comes first.
};

}  // namespace weft
