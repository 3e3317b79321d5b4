// The server's side of PMI-1 and PMI-2, through which the ranks of an MPICH program find each
// other.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/status.h"

namespace weft {

// The server does no I/O: it takes the bytes that a rank wrote, and returns the replies. A rank's
// first line chooses its version of the protocol.
class PmiServer {
 public:
  struct Reply {
    uint32_t rank;
    std::string bytes;
  };
  struct Effects {
    std::vector<Reply> replies;
    std::optional<int> abort_status;  // The rank has asked for the whole job to end.
    std::string complaint;            // Set if the rank wrote something invalid or unsupported.
    std::optional<bool> initialized;  // True after the rank's init command, false after finalize.
  };

  PmiServer(std::string job_name, std::vector<uint32_t> node_of_rank);

  Effects Receive(uint32_t rank, Text bytes);

 private:
  using Fields = std::map<std::string, std::string>;
  struct Client {
    std::string unread;
    bool second_version = false;
    std::optional<Fields> in_barrier;
    std::optional<Fields> awaits_attribute;
  };

  std::optional<Fields> TakeCommand(Client& client, Effects& effects);
  void Answer(uint32_t rank, const Fields& command, const std::string& reply,
              const std::vector<std::pair<Text, std::string>>& fields, Effects& effects);
  void ServeFirst(uint32_t rank, Fields command, Effects& effects);
  void ServeSecond(uint32_t rank, Fields command, Effects& effects);
  void EnterBarrier(uint32_t rank, Fields command, Effects& effects);
  void AnswerLookup(uint32_t rank, const Fields& command, const Fields& values, Effects& effects);

  std::string job_name_;
  std::vector<uint32_t> node_of_rank_;
  std::vector<Client> clients_;
  Fields values_;
  std::map<uint32_t, Fields> node_values_;
  size_t in_barrier_ = 0;
};

}  // namespace weft
