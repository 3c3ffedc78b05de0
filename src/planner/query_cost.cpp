#include "src/planner/query_cost.h"

#include "src/cache/survey.h"
#include "src/engine/place_join.h"
#include "src/engine/placement.h"
#include "src/feed/streaming.h"
#include "src/planner/cache_outlook.h"
#include "src/planner/device_rates.h"
#include "src/planner/host_work_cost.h"
#include "src/planner/plan_walk.h"
#include "src/planner/scan_cost.h"
#include "src/planner/scanned_tables.h"
#include "src/planner/supposition.h"
#include "src/planner/toast_sample.h"
#include "src/runtime/map.h"

extern "C" {
#include "access/htup_details.h"
#include "access/table.h"
#include "catalog/pg_am.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/lsyscache.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

// In units of cpu_tuple_cost.
constexpr double kQueryTuples = 3000;     // its memory, and the last round trip
constexpr double kStepTuples = 2000;      // a step's own round trips
constexpr double kTableTuples = 600;      // finding a table's or a partition's segments
constexpr double kLinkTuples = 7;         // sending one over a fast link
constexpr double kCardRowTuples = 0.005;  // a row into or out of a join or a grouping
constexpr double kThreadRowTuples = 0.4;
constexpr double kHostByteTuples = 0.03;  // packing a column on the CPU device

class Pricer {
public:
    // `host_threads` is 0 for a card.
    Pricer(const QueryPlan& plan, const List* host_plans, HostWorkCost host_work, uint32_t host_threads)
        : plan_(plan), host_plans_(host_plans), host_work_(host_work), threads_(std::max(host_threads, 1U)) {
        const bool is_host = host_threads > 0;
        row_ = cpu_tuple_cost * (is_host ? kThreadRowTuples / threads_ : kCardRowTuples);
        byte_tuples_ = is_host ? kHostByteTuples : 0;
    }

    // `wanted` is how many of its rows a limit keeps.
    Cost of(const QueryNode& node, double wanted = HUGE_VAL) {
        Cost cost = std::visit([&](const auto& work) { return this->own(node, work); }, node.work) +
                    host_work_.of(node, wanted);
        // A pass or two drop the rows that cannot be among the wanted ones.
        if (const double sorted = std::min(node.rows, wanted); std::holds_alternative<QueryNode::Sort>(node.work))
            cost += sorted * std::log2(sorted + 1) * row_;
        const auto* limit = std::get_if<QueryNode::Limit>(&node.work);
        for (const QueryNode* input : node.inputs)
            cost += of(*input, limit != nullptr && limit->binding == nullptr ? node.rows : HUGE_VAL);
        return cost;
    }

    static Cost transfer(const QueryNode& node) { return node.rows * HostWorkCost::transfer(node.outputs.size()); }

    double bytes = 0;  // of the tables' columns
    double pages = 0;
    Cost saved_in_memory = 0;
    Vector<MissedTable> cold_tables;

private:
    [[nodiscard]] Cost clause_rate(const List* clauses) const {
        QualCost cost;
        cost_qual_eval(&cost, as<List>(clauses), nullptr);
        return rates_.for_clauses(clauses).resident.of(cpu_tuple_cost, cost.per_tuple) / threads_;
    }

    Cost own(const QueryNode& node, const QueryNode::Scan& scan) {
        const Cost rate = clause_rate(scan.clauses);
        Cost cost = kStepTuples * cpu_tuple_cost;
        for (const QueryNode::Table& table : scan.tables) {
            const TableSize size = TableSize::of(table.relation);
            cost += kTableTuples * cpu_tuple_cost + size.tuples * rate + streaming(node, table, size);
        }
        return cost;
    }

    // What a table's TOASTed values take, and how much of that PostgreSQL's own plan would detoast too: all that the
    // first clause reads, none that is only returned, and the rest for the rows that pass the scan.
    struct Toast {
        ToastShare all;
        double stock_tuples = 0;
    };

    [[nodiscard]] Toast toast_of(const QueryNode& node, Relation relation, TableSize size,
                                 const ColumnSet& columns) const {
        const auto& scan = std::get<QueryNode::Scan>(node.work);
        Toast toast;
        // A cost must not tell of hidden rows.
        if (plan_.hides_rows) return toast;
        const Vector<ToastShare> shares = sample_toast(relation, size.tuples, columns);
        const double passing =
            std::min(node.rows / std::max(size.tuples * static_cast<double>(scan.tables.size()), 1.0), 1.0);
        const Bitmapset* first = scan.clauses != NIL ? add_columns_of(nullptr, each(scan.clauses).front()) : nullptr;
        for (size_t i = 0; i < shares.size(); ++i) {
            const ColumnId column = scan.columns[i];
            toast.all.add(shares[i]);
            toast.stock_tuples += shares[i].tuples() * (bms_is_member(column, first) ? 1
                                                        : plan_.root->has(column)    ? 0
                                                                                     : passing);
        }
        return toast;
    }

    Cost streaming(const QueryNode& node, const QueryNode::Table& table, TableSize size) {
        Relation relation = table_open(table.relation, NoLock);
        ColumnSet columns;
        double row_bytes = sizeof(uint32_t);
        for (const int attribute : table.attributes) {
            const FormData_pg_attribute* form = TupleDescAttr(RelationGetDescr(relation), attribute - 1);
            const bool is_string = holds_bytes(
                columns[columns.add(form->attnum, form->atttypid, form->atttypmod).value_or(0)].layout.storage);
            row_bytes += is_string ? std::max(get_attavgwidth(table.relation, form->attnum), 16) : 4;
        }
        const Toast toast = toast_of(node, relation, size, columns);
        row_bytes += toast.all.bytes;
        bytes += size.tuples * row_bytes;
        const bool is_cached = may_count_on_cache(relation);
        const Residency residency = !is_cached      ? Residency{}
                                    : supposes_card ? Residency{UINT32_MAX, 0}
                                                    : Residency::of(relation, columns, columns.size());
        double share = 1 - std::min(static_cast<double>(residency.pages) / std::max(size.pages, 1.0), 1.0);
        const int workers = streaming_workers(relation, share * size.pages);
        table_close(relation, NoLock);
        const bool fills = is_cached && share * size.tuples * row_bytes <= static_cast<double>(residency.free_bytes);
        const Cost feeding = (size.pages * (kPageTuples + rates_.link_tuples) +
                              size.tuples * (rates_.streamed.tuple + (row_bytes - toast.all.bytes) * byte_tuples_ +
                                             toast.all.tuples() - toast.stock_tuples)) *
                             cpu_tuple_cost;
        // The CPU device needs the cores that would feed it, and gains on PostgreSQL only by what it keeps.
        const bool is_in_vain = byte_tuples_ > 0 && !fills;
        const double processes = is_in_vain ? 1 : 1 + workers;
        const auto [filled, is_new] = filled_shares_.try_emplace(table.relation, 0);
        pages += is_new ? size.pages : 0;
        if (fills) share -= std::min(share, std::exchange(filled->second, std::max(filled->second, share)));
        const double charged = fills ? 1 - kFillCredit : 1;
        const Cost cost = share * (size.pages * seq_page_cost * charged + feeding / processes);
        if (fills && residency.pages < size.pages)
            cold_tables.push_back({columns_of_table(table.relation, columns), 0, cost});
        if (!is_in_vain)
            saved_in_memory +=
                cost - share * charged * std::max(size.pages * kLinkTuples * cpu_tuple_cost, feeding / processes);
        return cost;
    }

    [[nodiscard]] Cost own(const QueryNode& node, const QueryNode::HostRows& host) const {
        return each<Plan>(host_plans_)[host.child]->total_cost + transfer(node) + kStepTuples * cpu_tuple_cost;
    }

    [[nodiscard]] Cost own(const QueryNode& node, const QueryNode::Filter& filter) const {
        return node.inputs[0]->rows * clause_rate(filter.clauses);
    }

    [[nodiscard]] Cost own(const QueryNode& node, const QueryNode::Join& join) const {
        const double left = node.inputs[0]->rows;
        const double right = node.inputs[1]->rows;
        // A subquery's one value becomes a constant.
        if (join.kind == QueryNode::Join::kSingle && join.keys.empty() && join.conditions == NIL)
            return kStepTuples * cpu_tuple_cost;
        const bool tests_each_pair = join.keys.empty() && join.conditions != NIL;
        if (const std::optional<PlaceCondition> places = PlaceCondition::of(node, {left, right}, plan_.hides_rows)) {
            constexpr double kFigureTuples = 300;  // preparing one
            const double figures = places->figure_side == Side::kLeft ? left : right;
            return 3 * passing(node) + figures * kFigureTuples * cpu_tuple_cost +
                   std::max({left, right, node.rows}) * (row_ + clause_rate(join.conditions));
        }
        return passing(node) + (tests_each_pair ? left * right : node.rows) * (row_ + clause_rate(join.conditions));
    }

    [[nodiscard]] Cost own(const QueryNode& node, const QueryNode::Group& group) const {
        constexpr double kColumnShare = 0.25;
        return passing(node) + kColumnShare * static_cast<double>(group.keys.size() + group.aggregates.size()) *
                                   node.inputs[0]->rows * row_;
    }

    [[nodiscard]] Cost own(const QueryNode& node, const QueryNode::Window& window) const {
        return passing(node) + static_cast<double>(window.functions.size() + 1) * node.rows * row_;
    }

    // Its inputs are grouped, and each row's result is noted and then gathered.
    [[nodiscard]] Cost own(const QueryNode& node, const QueryNode::HostCall& /*call*/) const {
        return passing(node) + 4 * node.rows * row_;
    }

    static Cost own(const QueryNode& /*node*/, const QueryNode::Project& /*project*/) { return 0; }

    [[nodiscard]] Cost own(const QueryNode& node, const auto& /*work*/) const { return passing(node); }

    [[nodiscard]] Cost passing(const QueryNode& node) const {
        double rows = node.rows;
        for (const QueryNode* input : node.inputs) rows += input->rows;
        return kStepTuples * cpu_tuple_cost + rows * row_;
    }

    const QueryPlan& plan_;
    const List* host_plans_;
    HostWorkCost host_work_;
    // What enters the cache is streamed once, however often the query reads it.
    Map<Oid, double> filled_shares_;
    DeviceRates rates_ = DeviceRates::current();
    double threads_;
    Cost row_;
    double byte_tuples_;
};

bool is_brin_scan(const Plan* plan) {
    if (!IsA(plan, BitmapHeapScan) || !IsA(plan->lefttree, BitmapIndexScan)) return false;
    HeapTuple index = SearchSysCache1(RELOID, ObjectIdGetDatum(as<BitmapIndexScan>(plan->lefttree)->indexid));
    if (index == nullptr) return false;
    const bool is_brin = as<FormData_pg_class>(GETSTRUCT(index))->relam == BRIN_AM_OID;
    ReleaseSysCache(index);
    return is_brin;
}

}  // namespace

Cost fair_cost(const PlannedStmt& statement) {
    Cost excess = 0;
    any_plan(statement.planTree, [&](const Plan* plan) {
        if (!is_brin_scan(plan)) return false;
        const TableSize size = TableSize::of(rt_fetch(as<Scan>(plan)->scanrelid, statement.rtable)->relid);
        const double share = plan->lefttree->plan_rows / std::max(size.tuples, 1.0);
        const Cost reading = share * (size.pages * seq_page_cost + size.tuples * (cpu_tuple_cost + cpu_operator_cost));
        excess += std::max(plan->total_cost - plan->startup_cost - reading, 0.0);
        return false;
    });
    return std::max(statement.planTree->total_cost - excess, 0.0);
}

std::optional<QueryPrice> price_query(const QueryPlan& plan, const List* host_plans, const List* range_table) {
    const DeviceStatus& device = queue().devices[usual_device().value_or(0)];
    const bool is_host = device.kind == DeviceKind::kCpu && !supposes_card;
    Pricer pricer(plan, host_plans, {plan, range_table}, is_host ? std::max(device.pooled_workers.load(), 1U) : 0);
    Cost cost = kQueryTuples * cpu_tuple_cost + pricer.of(*plan.root) + Pricer::transfer(*plan.root);
    for (const QueryNode* tree : plan.shared_trees) cost += pricer.of(*tree);
    if (!supposes_card && pricer.bytes > static_cast<double>(device.own().limit + device.host().limit))
        return std::nullopt;
    return QueryPrice{cost, pricer.pages <= NBuffers ? std::optional(cost - pricer.saved_in_memory) : std::nullopt,
                      pricer.cold_tables};
}

// An index scan's start-up cost is that of comparing keys on the way down.
Cost cost_in_memory(const Plan* plan) {
    constexpr double kFetchTuples = 25;  // of a row from its buffer
    constexpr double kScanShare = 0.08;  // of a scan of whole pages, whose cost is mostly that of reading them
    check_stack_depth();
    Cost cost = plan->plan_rows * cpu_tuple_cost;
    if (IsA(plan, SeqScan) || IsA(plan, CustomScan) || is_brin_scan(plan)) {
        cost += kScanShare * plan->total_cost;
    } else if (IsA(plan, IndexScan) || IsA(plan, BitmapHeapScan)) {
        cost += kFetchTuples * plan->plan_rows * cpu_tuple_cost;
    }
    if (IsA(plan, IndexScan) || IsA(plan, IndexOnlyScan)) cost += plan->startup_cost;
    for (const Plan* child : children_of(plan)) {
        const bool repeats =
            IsA(plan, NestLoop) && child == plan->righttree && !IsA(child, Material) && !IsA(child, Memoize);
        cost += cost_in_memory(child) * (repeats ? plan->lefttree->plan_rows : 1);
    }
    return std::min(cost, plan->total_cost);
}

}  // namespace pg_gpu
