// The background worker that reads WAL and marks changed pages as stale, on a primary or a standby. It reads only
// while something is cached, and holds no replication slot: if it loses its place, the cache is dropped.
// It also shrinks the cache to a lowered limit.
#pragma once

namespace pg_gpu {

// The follower calls `chore` now and then, which spares it a worker of its own. It must not wait.
void register_follower(void (*chore)());

}  // namespace pg_gpu
