// Why a job cannot run in a partition, and how that is written as an error message.
#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>

#include "base/status.h"

namespace weft {

// Slurm's phrase for any limit of a QOS or an association.
inline constexpr Text kPolicyPhrase =
    "Job violates accounting/QOS policy (job submit limit, user's size and/or time limits)";

// Something that keeps a job from running in a partition, and that waiting alone does not cure.
struct Obstacle {
  // From the mildest to the gravest.
  enum class Kind : uint8_t {
    kClosed,      // The partition or its nodes are closed to the job at present. The job waits.
    kPolicy,      // A limit of the QOS or association. The job waits, or DenyOnLimit refuses it.
    kLimit,       // A limit of the partition. The job waits, or EnforcePartLimits refuses it.
    kImpossible,  // The job is refused.
  };

  Kind kind;
  std::string reason;  // The word that squeue shows, such as "PartitionTimeLimit".
  // Slurm's error phrase, which must be a constant. Empty if Slurm has none, or if `cause` is the
  // message of a status, which begins with a phrase of its own.
  Text phrase;
  std::string cause;  // What is wrong, with the values.
  // For kLimit: it is the partition's size, and not a setting, that rules the job out.
  bool is_oversized = false;

  // "PHRASE: CAUSE; ADVICE". A limit of a QOS or association adds " [REASON]".
  std::string Message(Text advice = "") const;
};

// For keeping an obstacle that is seldom there. Null if there is none.
inline std::shared_ptr<const Obstacle> SharedOrNull(std::optional<Obstacle> obstacle) {
  return obstacle ? std::make_shared<Obstacle>(*std::move(obstacle)) : nullptr;
}

// The reason word in a message about a limit of a QOS or association, or nothing for any other
// message. This is for clients, since the API gives them an error only as text.
std::optional<Text> PolicyReasonIn(Text message);

}  // namespace weft
