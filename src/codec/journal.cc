#include "codec/journal.h"

namespace weft {

WEFT_DEFINE_CODEC(StoredSubmission, id, uid, idempotency_key, payload);
WEFT_DEFINE_CODEC(EndedStep, (id, run), step);
WEFT_DEFINE_CODEC(UntoldNews, targets);
WEFT_DEFINE_CODEC(ChangeSet, epoch, sequence, next_job_id, submissions, jobs, removed, nodes,
                  edits_changed, partition_edits, steps, accounts, reservations_changed,
                  reservations, usage, outages, config, hosts, events, untold);

}  // namespace weft
