#include "src/plan/scan_plan.h"

namespace pg_gpu {
namespace {

constexpr double kShareUnits = 1000;

// Calls `visit(field, units)` for each number, which is stored as a whole count of 1/units.
template <class Plan, class Visit>
void for_each_number(Plan& plan, Visit visit) {
    visit(plan.keeps_top_rows, 1);
    visit(plan.may_stop_early, 1);
    visit(plan.keeps_outputs, 1);
    visit(plan.has_security_clauses, 1);
    visit(plan.hides_rows, 1);
    visit(plan.passes_hidden_rows, 1);
    visit(plan.is_partition, 1);
    visit(plan.has_side_effects, 1);
    visit(plan.selected_rows, 1);
    visit(plan.resident_share, kShareUnits);
    visit(plan.sort_operator, 1);  // a built-in one, so it fits
    visit(plan.nulls_first, 1);
}

}  // namespace

List* ScanPlan::to_nodes() const {
    List* nodes = lappend(lappend(NIL, partitions), pruning);
    for_each_number(*this, [&](auto field, double units) {
        nodes = lappend(nodes,
                        makeInteger(static_cast<int>(std::min<double>(static_cast<double>(field) * units, INT_MAX))));
    });
    for (const ClausePlacement& clause : clauses) {
        nodes = lappend(nodes, makeString(pstrdup(clause.refusal != nullptr ? clause.refusal : "")));
        nodes = lappend(lappend(nodes, makeBoolean(clause.promotable)), makeBoolean(clause.is_remembered));
    }
    return nodes;
}

ScanPlan ScanPlan::from_nodes(const List* list) {
    const std::span<Node*> nodes = each(list);
    size_t next = 0;
    ScanPlan plan;
    plan.partitions = as<List>(nodes[next++]);
    plan.pruning = as<List>(nodes[next++]);
    for_each_number(plan, [&]<class Field>(Field& field, double units) {
        const int stored = intVal(nodes[next++]);
        if constexpr (std::is_floating_point_v<Field>) {
            field = stored / units;
        } else {
            field = static_cast<Field>(stored);
        }
    });
    while (next < nodes.size()) {
        const char* refusal = strVal(nodes[next++]);
        plan.clauses.push_back({*refusal != '\0' ? refusal : nullptr, boolVal(nodes[next++]), boolVal(nodes[next++])});
    }
    return plan;
}

}  // namespace pg_gpu
