#include "codec/listing.h"

namespace weft {
namespace {

// Drops a value that has been sent before, and returns its number.
template <typename Pointer>
uint32_t Abridge(Pointer& value, absl::flat_hash_map<Pointer, uint32_t>& numbers) {
  const auto [place, is_new] = numbers.try_emplace(value, numbers.size() + 1);
  if (!is_new) value = nullptr;
  return place->second;
}

template <typename Pointer>
bool Restore(uint32_t number, Pointer& value, std::vector<Pointer>& known) {
  if (value && number > 0) known.push_back(value);
  if (!value && number > 0 && number <= known.size()) value = known[number - 1];
  return value != nullptr;
}

}  // namespace

void ListingEncoder::Encode(JobView view, v1::JobView& message) {
  // Jobs that were read from history share no objects.
  if (!HasEnded(view.job.state)) {
    message.set_spec_number(Abridge(view.job.spec, specs_));
    message.set_request_number(Abridge(view.job.request, requests_));
  }
  Wire<JobView>::Encode(view, message);
}

bool ListingDecoder::Decode(const v1::JobView& message, JobView& view) {
  Wire<JobView>::Decode(message, view);
  return Restore(message.spec_number(), view.job.spec, specs_) &&
         Restore(message.request_number(), view.job.request, requests_);
}

}  // namespace weft
