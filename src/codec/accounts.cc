#include "codec/accounts.h"

namespace weft {

WEFT_DEFINE_CODEC(Attribute, key, value, origin);
WEFT_DEFINE_CODEC(Entity, kind, name, account, partition, attributes, origin, through, amends, id);
WEFT_DEFINE_CODEC(Accounts, entities, ids);
WEFT_DEFINE_CODEC(EntityChange, kind, entity);
WEFT_DEFINE_CODEC(AccountEdit, changes);
WEFT_DEFINE_CODEC(Consumption, billed, wall, tres);
WEFT_DEFINE_CODEC(UsageRecord, account, user, partition, qos, used);
WEFT_DEFINE_CODEC(PastRun, end, job, limit, cpus, length);
WEFT_DEFINE_CODEC(RecentRuns, user, runs);
WEFT_DEFINE_CODEC(UsageBook, began, reset_at, charged_until, records, recent_runs, log_decay);
WEFT_DEFINE_CODEC(Outage, start, end, tres, planned, node, state, reason, user, uid, fault);
WEFT_DEFINE_CODEC(ShareView, entity, depth, normal_shares, normal_usage, effective_usage, level,
                  fair_share, shows_usage, used, uncharged, run_seconds);
WEFT_DEFINE_CODEC(AccountListing, cluster, associations, accounts);
WEFT_DEFINE_CODEC(AuditRecord, time, actor, uid, host, action, where, info);
WEFT_DEFINE_CODEC(AuditQuery, since, until, actors, actions, hosts, after);
WEFT_DEFINE_CODEC(AuditPage, records, next);
WEFT_DEFINE_CODEC(LimitUse, qos, account, user, partition, id, running, accruing, submitted, tres,
                  run_seconds, used, relative_to);
WEFT_DEFINE_CODEC(LimitUses, uses);
WEFT_DEFINE_CODEC(OwnLimit, holder, key, allowance, value, users, used, use);
WEFT_DEFINE_CODEC(OwnLimits, limits);
WEFT_DEFINE_CODEC(UsageQuery, since, until);
WEFT_DEFINE_CODEC(UsageReport, since, until, records, capacity, allocated, down, planned_down,
                  planned);

}  // namespace weft
