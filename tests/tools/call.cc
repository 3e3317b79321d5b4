// call DESTINATION METHOD [AUTHORITY [IDENTITY [UID GID]]]: makes one gRPC call with the message on
// standard input, and prints how it ended. The destination is a socket, or
// ADDRESS=CERTIFICATE_NAME.
#include <grpcpp/generic/generic_stub.h>
#include <unistd.h>

#include <iostream>

#include "absl/strings/str_split.h"
#include "base/text.h"
#include "os/file.h"
#include "rpc/origin.h"
#include "tls/credentials.h"

namespace weft {
namespace {

absl::Status Call(std::vector<std::string> words) {
  words.resize(7);
  const std::pair<std::string, std::string> place = absl::StrSplit(words[1], '=');
  WEFT_ASSIGN_OR_RETURN(const auto channel,
                        place.second.empty() ? OpenChannel(place.first)
                                             : OpenTlsChannel({place.first, place.second},
                                                              {ReadFile(words[3]).value_or(""),
                                                               ReadFile(words[4]).value_or("")}));
  grpc::ClientContext context;
  context.set_deadline(std::chrono::system_clock::now() + Duration(60));
  if (!words[5].empty())
    SpeakFor({Uid(ParseCount(words[5]).value_or(0)), Gid(ParseCount(words[6]).value_or(0))},
             context);
  const grpc::Slice request(ReadAll(STDIN_FILENO).value_or(""));
  grpc::CompletionQueue queue;
  const auto succeeded = [&queue] {
    void* tag = nullptr;
    bool ok = false;
    return queue.Next(&tag, &ok) && ok;
  };
  const auto stream =
      grpc::GenericStub(channel).PrepareCall(&context, "/weft.v1." + words[2], &queue);
  stream->StartCall(&queue);
  succeeded();
  stream->WriteLast(grpc::ByteBuffer(&request, 1), {}, &queue);
  succeeded();
  grpc::ByteBuffer reply;
  do {
    stream->Read(&reply, &queue);
  } while (succeeded());
  grpc::Status status;
  stream->Finish(&status, &queue);
  succeeded();
  return FromGrpc(status);
}

}  // namespace
}  // namespace weft

// NOLINTNEXTLINE(bugprone-exception-escape)
int main(int argc, char** argv) {
  std::cout << weft::Call({argv, argv + argc}).ToString() << '\n' << std::flush;
  _exit(0);
}
