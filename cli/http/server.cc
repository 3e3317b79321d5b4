#include "cli/http/server.h"

#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <csignal>
#include <thread>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"
#include "base/text.h"
#include "cli/client/console.h"
#include "os/process.h"
#include "os/socket.h"
#include "os/thread.h"

namespace weft {
namespace {

using std::chrono::milliseconds;

constexpr size_t kLongestHead = size_t{64} << 10U;  // The request line and the headers together.
constexpr Duration kTimeToSendRequest(10);
constexpr Duration kTimeToReadResponse(30);
constexpr Duration kTimeToClose(1);

std::string Refusal(Text status) {
  return absl::StrCat("HTTP/1.1 ", status, "\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
}

// Reads up to the empty line that ends the headers, and returns where the body begins. It stops
// once the text is longer than kLongestHead. Returns 0 if the client goes, or takes too long.
size_t ReceiveHead(HttpConnection& client, milliseconds deadline, std::string& text) {
  while (text.size() <= kLongestHead) {
    const std::string more = client.Receive(deadline);
    if (more.empty()) return 0;
    const size_t unsearched = text.size() - std::min<size_t>(text.size(), 2);
    text += more;
    const size_t end = std::min(text.find("\n\r\n", unsearched), text.find("\n\n", unsearched));
    if (end != std::string::npos) return text.find('\n', end + 1) + 1;
  }
  return text.size();
}

// Empty if the head has no such header.
Text HeaderOf(Text head, Text name) {
  for (const Text line : absl::StrSplit(head.substr(head.find('\n') + 1), '\n')) {
    const std::pair<Text, Text> parts = absl::StrSplit(line, absl::MaxSplits(':', 1));
    if (absl::EqualsIgnoreCase(parts.first, name)) return absl::StripAsciiWhitespace(parts.second);
  }
  return "";
}

}  // namespace

HttpServer::HttpServer(Settings settings) : settings_(std::move(settings)) {
  static_cast<void>(signal(SIGPIPE, SIG_IGN));  // OpenSSL cannot ask for that with each write.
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

absl::Status HttpServer::BindUnixSocket(const std::string& path) {
  constexpr mode_t kEverybody = 0666;
  WEFT_ASSIGN_OR_RETURN(Fd socket, ListenOn(path, kEverybody));
  svr_sock_ = socket.Release();
  is_unix_socket_ = true;
  return absl::OkStatus();
}

void HttpServer::Serve() {
  constexpr milliseconds kPauseAfterFailure(50);
  while (true) {
    Fd socket(accept4(svr_sock_, nullptr, nullptr, SOCK_CLOEXEC | SOCK_NONBLOCK));
    if (!socket) {  // The client has gone, or descriptors or memory are short for now.
      std::this_thread::sleep_for(kPauseAfterFailure);
      continue;
    }
    const auto connection = Admit(std::move(socket));
    try {
      RunDetached([this, connection] {
        Answer(*connection);
        Close(connection);
      });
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
  while (connections_.size() >= settings_.most_connections) {
    const auto oldest = std::ranges::find(connections_, false, &Connection::in_handler);
    if (oldest != connections_.end()) shutdown(oldest->socket.get(), SHUT_RDWR);
    changed_.wait(lock);
  }
  return connections_.insert(connections_.end(), {std::move(socket)});
}

void HttpServer::Answer(Connection& connection) {
  HttpConnection client(connection.socket.get(), settings_.tls.get());
  std::string response;
  const std::string request = ReadRequest(connection.socket.get(), client, response);
  if (request.empty() && response.empty()) return;
  if (response.empty()) {
    SetInHandler(connection, true);
    response = Respond(request);
    SetInHandler(connection, false);
  }
  client.Send(response, SinceBoot() + kTimeToReadResponse);
  client.Finish(SinceBoot() + kTimeToClose);
}

std::string HttpServer::ReadRequest(int socket, HttpConnection& client,
                                    std::string& refusal) const {
  const milliseconds deadline = SinceBoot() + kTimeToSendRequest;
  std::string text;
  const size_t head_size = ReceiveHead(client, deadline, text);
  if (head_size > kLongestHead) refusal = Refusal("431 Request Header Fields Too Large");
  if (head_size == 0 || !refusal.empty()) return "";
  const std::string head = text.substr(0, head_size);
  std::string request = head.substr(0, head.find('\n') + 1);
  for (const Text name : settings_.headers)
    absl::StrAppend(&request, name, ": ", HeaderOf(head, name), "\r\n");
  if (const absl::StatusOr<Peer> peer = PeerOf(socket); is_unix_socket_ && peer.ok())
    absl::StrAppend(&request, kPeerHeader, ": ", peer->uid.value(), "\r\n");
  if (settings_.longest_body == 0) return request + "\r\n";
  const Text stated = HeaderOf(head, "Content-Length");
  const absl::StatusOr<int64_t> length = ParseInteger(stated.empty() ? "0" : stated, 0, INT64_MAX);
  if (!length.ok() || !HeaderOf(head, "Transfer-Encoding").empty()) {
    refusal = Refusal("411 Length Required");
  } else if (std::cmp_greater(*length, settings_.longest_body)) {
    refusal = Refusal("413 Content Too Large");
  }
  if (!refusal.empty()) return "";
  if (absl::EqualsIgnoreCase(HeaderOf(head, "Expect"), "100-continue"))
    client.Send("HTTP/1.1 100 Continue\r\n\r\n", deadline);
  const auto body_size = static_cast<size_t>(*length);
  while (text.size() < head_size + body_size) {
    const std::string more = client.Receive(deadline);
    if (more.empty()) return "";
    text += more;
  }
  return absl::StrCat(request, "Content-Length: ", body_size, "\r\n\r\n",
                      Text(text).substr(head_size, body_size));
}

std::string HttpServer::Respond(const std::string& request) {
  // The stream reads from the front of its buffer, and writes to the back.
  httplib::detail::BufferStream stream;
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
