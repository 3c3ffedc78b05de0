// Offers the planner a hash join whose large side is scanned with a filter made of the small side's keys.
#pragma once

namespace pg_gpu {

void install_join_hook();

}  // namespace pg_gpu
