#include "cli/weft/web/http_server.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <thread>

#include "base/text.h"
#include "cli/client/console.h"
#include "os/process.h"

namespace weft {
namespace {

using std::chrono::milliseconds;

constexpr size_t kMostConnections = 256;
constexpr size_t kLongestHead = size_t{64} << 10U;  // The request line and the headers together.
constexpr Duration kTimeToSendRequest(10);
constexpr Duration kTimeToReadResponse(30);
constexpr Duration kTimeToClose(1);

constexpr Text kHeadTooLong =
    "HTTP/1.1 431 Request Header Fields Too Large\r\nConnection: close\r\nContent-Length: "
    "0\r\n\r\n";

bool AwaitSocket(int socket, int16_t event, milliseconds deadline) {
  pollfd source{socket, event, 0};
  const milliseconds left = deadline - SinceBoot();
  return left > milliseconds() && poll(&source, 1, static_cast<int>(left.count())) == 1;
}

// Returns the next bytes from the client, or "" if it has closed its end or the time is up.
std::string Receive(int socket, milliseconds deadline) {
  std::array<char, 16384> buffer;
  const ssize_t count = AwaitSocket(socket, POLLIN, deadline)
                            ? recv(socket, buffer.data(), buffer.size(), MSG_DONTWAIT)
                            : 0;
  return {buffer.data(), static_cast<size_t>(std::max<ssize_t>(count, 0))};
}

void Send(int socket, Text bytes, milliseconds deadline) {
  while (!bytes.empty() && AwaitSocket(socket, POLLOUT, deadline)) {
    const ssize_t count = send(socket, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count < 0 && errno != EAGAIN) return;
    if (count > 0) bytes.remove_prefix(static_cast<size_t>(count));
  }
}

// Returns the request up to the empty line that ends its headers. It stops reading once the text
// is longer than kLongestHead. Returns "" if the client goes, or takes too long.
std::string ReceiveHead(int socket) {
  const milliseconds deadline = SinceBoot() + kTimeToSendRequest;
  std::string head;
  for (size_t end = std::string::npos; end == std::string::npos && head.size() <= kLongestHead;) {
    const std::string more = Receive(socket, deadline);
    if (more.empty()) return "";
    const size_t unsearched = head.size() - std::min<size_t>(head.size(), 2);
    head += more;
    end = std::min(head.find("\n\r\n", unsearched), head.find("\n\n", unsearched));
    if (end != std::string::npos) head.resize(end + 1);
  }
  return head;
}

}  // namespace

HttpServer::HttpServer() {
  // The library's default is SO_REUSEPORT, which would let a second server share the port.
  set_socket_options([](int socket) {
    const int yes = 1;
    setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes);
  });
  // The library's default would put the exception's text in a header for the client.
  set_exception_handler([](const httplib::Request& request, httplib::Response& response,
                           const std::exception_ptr& /*exception*/) {
    Say("error: an exception ended the request for " + Quoted(request.path));
    response.status = 500;
  });
}

absl::StatusOr<int> HttpServer::Bind(const std::string& address, int port) {
  const int bound = port == 0 ? bind_to_any_port(address) : bind_to_port(address, port) ? port : -1;
  // The library leaves room for only five clients that wait to be accepted.
  if (bound < 0 || ::listen(svr_sock_, SOMAXCONN) != 0)
    return Refused("cannot listen on port ", port, " of ", Quoted(address));
  return bound;
}

void HttpServer::Serve() {
  constexpr milliseconds kPauseAfterFailure(50);
  while (true) {
    Fd socket(accept4(svr_sock_, nullptr, nullptr, SOCK_CLOEXEC));
    if (!socket) {  // The client has gone, or descriptors or memory are short for now.
      std::this_thread::sleep_for(kPauseAfterFailure);
      continue;
    }
    const auto connection = Admit(std::move(socket));
    try {
      std::thread([this, connection] {
        Answer(*connection);
        Close(connection);
      }).detach();
    } catch (const std::system_error& error) {
      Say(absl::StrCat("warning: dropped a connection, since no thread could be started: ",
                       error.what()));
      Close(connection);
    }
  }
}

// When the server is full, the oldest connection that is waiting for its client is dropped, so that
// slow clients cannot keep a prompt one out.
HttpServer::Connections::iterator HttpServer::Admit(Fd socket) {
  std::unique_lock lock(mutex_);
  while (connections_.size() >= kMostConnections) {
    const auto oldest = std::ranges::find(connections_, false, &Connection::in_handler);
    if (oldest != connections_.end()) shutdown(oldest->socket.get(), SHUT_RDWR);
    changed_.wait(lock);
  }
  return connections_.insert(connections_.end(), {std::move(socket)});
}

void HttpServer::Answer(Connection& connection) {
  const int socket = connection.socket.get();
  const std::string head = ReceiveHead(socket);
  if (head.empty()) return;
  SetInHandler(connection, true);
  const std::string response = head.size() > kLongestHead
                                   ? std::string(kHeadTooLong)
                                   : Respond(Text(head).substr(0, head.find('\n') + 1));
  SetInHandler(connection, false);
  Send(socket, response, SinceBoot() + kTimeToReadResponse);
  // Closing a socket that has unread bytes resets it, and the client may then lose the response.
  shutdown(socket, SHUT_WR);
  for (const milliseconds deadline = SinceBoot() + kTimeToClose;
       !Receive(socket, deadline).empty();) {
  }
}

std::string HttpServer::Respond(Text request_line) {
  // The stream reads from the front of its buffer, and writes to the back.
  httplib::detail::BufferStream stream;
  const std::string request = absl::StrCat(request_line, "\r\n");
  stream.write(request.data(), request.size());
  bool closed = false;
  // Version 0.18 also takes the addresses of the connection's two ends, which no page uses.
  const auto process = [&](auto& buffer) {
    if constexpr (requires { process_request(buffer, true, closed, nullptr); }) {
      process_request(buffer, /*close_connection=*/true, closed, nullptr);
    } else {
      process_request(buffer, "", 0, "", 0, /*close_connection=*/true, closed, nullptr);
    }
  };
  process(stream);
  return stream.get_buffer().substr(request.size());
}

void HttpServer::SetInHandler(Connection& connection, bool in_handler) {
  const std::scoped_lock lock(mutex_);
  connection.in_handler = in_handler;
  changed_.notify_one();
}

void HttpServer::Close(Connections::iterator connection) {
  const std::scoped_lock lock(mutex_);
  connections_.erase(connection);
  changed_.notify_one();
}

}  // namespace weft
