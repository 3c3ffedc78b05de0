// The background worker that reads WAL and marks changed pages as stale, on a primary or a standby. It reads only
// while something is cached, and holds no replication slot: if it loses its place, the cache is dropped.
// It also shrinks the cache to a lowered limit, and starts prewarming.
#pragma once

namespace pg_gpu {

void register_follower();

}  // namespace pg_gpu
