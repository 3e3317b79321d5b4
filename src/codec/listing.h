// Brief listings, in which jobs that share a spec or a request have it sent once.
#pragma once

#include <google/protobuf/arena.h>

#include <memory>
#include <vector>

#include "absl/container/flat_hash_map.h"
#include "codec/controller.h"

namespace weft {

// Each answer needs a new encoder and a new decoder.
class ListingEncoder {
 public:
  void Encode(JobView view, v1::JobView& message);

 private:
  absl::flat_hash_map<std::shared_ptr<const JobSpec>, uint32_t> specs_;
  absl::flat_hash_map<std::shared_ptr<const ResourceRequest>, uint32_t> requests_;
};

class ListingDecoder {
 public:
  // Returns false if the message refers to a spec or request that has not been sent.
  bool Decode(const v1::JobView& message, JobView& view);

 private:
  std::vector<std::shared_ptr<const JobSpec>> specs_;
  std::vector<std::shared_ptr<const ResourceRequest>> requests_;
};

// Holds each part of a long stream in turn, without an allocation for each field.
template <typename Message>
class ReusedMessage {
 public:
  Message& operator*() { return *message_; }
  Message* operator->() { return message_; }
  void Reset() {
    arena_.Reset();
    message_ = google::protobuf::Arena::CreateMessage<Message>(&arena_);
  }

 private:
  // Blocks stay below the size for which malloc goes to the kernel.
  static google::protobuf::ArenaOptions Options() {
    google::protobuf::ArenaOptions options;
    options.max_block_size = size_t{64} << 10U;
    return options;
  }

  google::protobuf::Arena arena_{Options()};
  Message* message_ = google::protobuf::Arena::CreateMessage<Message>(&arena_);
};

}  // namespace weft
