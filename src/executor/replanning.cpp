#include "src/executor/replanning.h"

#include "src/cache/directory.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/parallel.h"
#include "utils/plancache.h"
}

namespace pg_gpu {
namespace {

bool planned_without_device = false;
bool planned_without_cache = false;
uint64_t calls = 0;

bool has_device() { return queue().any_device(DeviceState::kReady); }
bool has_cache() { return !directory().follower_lags; }

bool remember(bool answer, bool& refusal) {
    refusal = refusal || !answer;
    return answer;
}

}  // namespace

void replan() {
    static Instant last_time;
    ++calls;
    if (IsParallelWorker() || Clock::now() < last_time + std::chrono::milliseconds(200)) return;
    last_time = Clock::now();
    planned_without_device = planned_without_cache = false;
    ResetPlanCache();
}

uint64_t calls_for_replanning() { return calls; }

bool may_plan_on_device() { return remember(has_device(), planned_without_device); }

bool may_plan_on_cache() { return remember(has_cache(), planned_without_cache); }

EVERY_QUERY void replan_if_recovered() {
    if ((planned_without_device && has_device()) || (planned_without_cache && has_cache())) replan();
}

void check_residency(const ScanPlan& plan, const ScanMap& map) {
    if (map.end_block < kMaxSegmentPages) return;
    const double actual = 1 - static_cast<double>(map.streamed_pages + map.filtered_pages) / map.end_block;
    if (std::abs(actual - plan.resident_share) >= 0.5) replan();
}

void replan_after_setback(Setback kind, const EState& executor) {
    if (settings.force || IsParallelWorker()) return;
    note_setback(kind, {executor.es_sourceText, executor.es_plannedstmt->stmt_location});
    replan();
}

}  // namespace pg_gpu
