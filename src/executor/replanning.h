// Keeps prepared plans in step with the devices and the cache.
//
// A plan is always right, but it was costed for the state at the time. When that has changed much, all of the
// session's prepared statements are planned again on their next use.
#pragma once

#include "src/cache/scan_map.h"
#include "src/plan/scan_plan.h"
#include "src/runtime/setbacks.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

// Declines if it has just been done, so that a state that flaps cannot make every statement be planned.
void replan();
uint64_t calls_for_replanning();  // so far, including those that were declined

// For the planner: whether a device is ready, and whether the follower keeps up. A "no" is remembered.
bool may_plan_on_device();
bool may_plan_on_cache();

// When a statement starts: acts if such a "no" has become a "yes".
void replan_if_recovered();

// When a scan starts: acts if far more or far less is resident than its plan assumed.
void check_residency(const ScanPlan& plan, const ScanMap& map);

// When a statement ends: keeps its next plans from the same setback.
void replan_after_setback(Setback kind, const EState& executor);

}  // namespace pg_gpu
