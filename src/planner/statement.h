// What is known of the whole statement that is being planned. A scan of each of its partitions may ask.
#pragma once

#include "src/planner/join_sides.h"
#include "src/runtime/setbacks.h"
#include "src/runtime/wanted_tables.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

struct PartitionedScan;

// Which tables are offered GpuScans (approximate_indexes.h).
enum class Offer : uint8_t { kUntilApproximate, kNone, kAll };

struct Offers {
    Offer rule = Offer::kUntilApproximate;
    bool has_made_any = false;
    bool has_met_approximate = false;

    [[nodiscard]] bool have_ended() const {
        return rule != Offer::kAll && (rule == Offer::kNone || has_met_approximate);
    }
};

// Planning one statement may run a function that plans another, so the planner's hook puts the outer one's aside.
struct StatementState {
    Cost offloaded_cost = 0;  // in the plans made so far, of work that is not evaluating expressions on the host
    bool has_scan = false;
    bool is_for_device = false;
    StatementText text{};
    std::optional<bool> has_had_setback;  // in a scan
    const Query* query = nullptr;
    Offers offers{};

    // The rest is of this statement. An error in planning an inner one leaves the inner one's behind.
    const PlannerGlobal* examined = nullptr;
    std::optional<bool> has_side_effects;
    size_t quiet_subqueries = 0;  // how many of the first have no volatile function
    bool has_volatile_subquery = false;
    Vector<MissedTable>* misses = nullptr;
    Vector<ReplacedScan>* replaced_scans = nullptr;
    const PartitionedScan* partitioned_scan = nullptr;  // the last that was considered
};

extern StatementState statement_state;

// The same, with nothing in it that an inner statement has left behind.
StatementState& state_of(const PlannerInfo* root);

// The query of which the second plan is being made (whole_query.h), if any. The planner gets none of our paths for it.
extern const Query* query_for_device;
inline bool is_planning_for_device() { return query_for_device != nullptr && statement_state.is_for_device; }

// For a scan that loses to an index only for want of the cache.
void add_miss(const PlannerInfo* root, const MissedTable& table);

// By a LIMIT, or as a cursor.
inline bool may_stop_early(const PlannerInfo* root) { return root->tuple_fraction > 0 || root->limit_tuples >= 0; }

bool may_have_side_effects(const Query* query);

// Whether code that may change a setting can run between two rows of a scan. It takes a function at its word: one that
// has side effects must be declared volatile.
bool has_side_effects(const PlannerInfo* root);

// Of the subqueries that have been planned so far. A planned one hides its functions from the expression that has it.
bool has_volatile_subquery(const PlannerInfo* root);

// Whether the expression may count how often it is evaluated, so that no row may be kept from it.
bool may_be_volatile(const PlannerInfo* root, const Node* expression);

}  // namespace pg_gpu
