#include "src/planner/scan_policy.h"

#include "src/feed/stream_source.h"
#include "src/node_walk.h"
#include "src/planner/cache_outlook.h"
#include "src/planner/path_walk.h"
#include "src/planner/scan_security.h"
#include "src/planner/scanned_tables.h"
#include "src/planner/statement.h"
#include "src/runtime/settings.h"

extern "C" {
#include "access/table.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "optimizer/paths.h"
#include "parser/parsetree.h"
#include "utils/spccache.h"
}

namespace pg_gpu {
namespace {

constexpr double kHandfulOfRows = 100;
// To keep more bytes of a row than this, a fill must copy whole pages.
constexpr double kWidestCopiedOutputs = 128;

// The planner charges an index for reading from disk, so it may be several times as fast as its cost says. A first fill
// must not take its place on credit.
bool is_best_indexed(const RelOptInfo* table) {
    const Path* cheapest = cheapest_plain_path(table);
    return cheapest != nullptr && index_part(without_projection(cheapest)) != nullptr;
}

ColumnSet with_outputs(const RelOptInfo* table, ColumnSet columns) {
    any_node(as<Node>(table->reltarget->exprs), [&](const Node* node) {
        const Var* column = as<Var>(node);
        if (IsA(node, Var) && column->varattno > 0 && column->varno == static_cast<int>(table->relid))
            columns.add(column->varattno, column->vartype, column->vartypmod);
        return false;
    });
    return columns;
}

class Estimator {
public:
    Estimator(PlannerInfo* root, const ScanSubject& subject, const ClauseSplit& split, const Prices& prices)
        : root_(root),
          table_(subject.table),
          partitions_(subject.partitions),
          split_(split),
          top_rows_(subject.top_rows),
          prices_(prices),
          sample_(partitions_ != nullptr ? partitions_->sample() : Vector<RelOptInfo*>{table_}),
          tree_(root, sample_.front()) {}

    ScanEstimate estimate(const IndexPath* index) {
        describe_plan();
        count_rows();
        cost_expressions();
        if (index != nullptr) {
            scan_.visited_share = index->indexselectivity;
            scan_.index = index->indextotalcost;
        }
        scan_.is_best_indexed = is_best_indexed(table_);
        scan_.may_have_workers = table_->consider_parallel && max_parallel_workers_per_gather > 0;

        RelOptInfo* model = sample_[sample_.size() / 2];
        Relation relation = table_open(oid_of(model), NoLock);
        scan_.copies_pages = !fits_buffers() || !can_read_in_place(relation, settings.chunk_pages);
        // A cost must not tell of hidden rows.
        if (!plan_.hides_rows) weigh_toast(relation, model->tuples);
        table_close(relation, NoLock);

        const CacheOutlook outlook = choose_kept_columns();
        plan_.resident_share = outlook.resident_share;
        if (outlook.is_worth_filling)
            scan_.fill = columns_of_table(oid_of(table_),
                                          plan_.keeps_outputs ? with_outputs(table_, split_.columns) : split_.columns);
        scan_.earns_fill_credit = outlook.is_worth_filling && (index != nullptr || !scan_.is_best_indexed);
        return scan_;
    }

private:
    [[nodiscard]] Oid oid_of(const RelOptInfo* table) const { return planner_rt_fetch(table->relid, root_)->relid; }

    void weigh_toast(Relation model, double tuples) {
        const ColumnSet columns = with_outputs(table_, split_.columns);
        const Vector<ToastShare> shares = sample_toast(model, tuples, in_table(RelationGetRelid(model), columns));
        for (uint32_t i = 0; i < columns.size(); ++i) {
            if (shares[i].values == 0) continue;
            Bitmapset* own = bms_make_singleton(columns[i].attribute);
            constexpr double kOften = 0.05;
            has_toasted_outputs_ |= shares[i].values > kOften && reads_any(table_->reltarget->exprs, own);
            if (i >= split_.columns.size()) continue;
            scan_.toast.add(shares[i]);
            scan_.toasted_attributes = bms_join(scan_.toasted_attributes, own);
        }
        if (scan_.toasted_attributes == nullptr) return;
        List* others = NIL;
        for (RestrictInfo* clause : each<RestrictInfo>(table_->baserestrictinfo)) {
            if (!reads_any(clause->clause, scan_.toasted_attributes)) others = lappend(others, clause);
        }
        scan_.reached_share = scan_.is_best_indexed ? std::min(table_->rows / std::max(scan_.tuples, 1.0), 1.0)
                                                    : clauselist_selectivity(root_, others, 0, JOIN_INNER, nullptr);
        if (scan_.may_have_workers)
            scan_.stock_workers = compute_parallel_worker(table_, scan_.pages, -1, max_parallel_workers_per_gather);
    }

    // The same columns, as a partition numbers them.
    [[nodiscard]] ColumnSet in_table(Oid relation, ColumnSet columns) const {
        columns.renumber([&](AttrNumber attribute) { return attribute_like(relation, oid_of(table_), attribute); });
        return columns;
    }

    void describe_plan() {
        if (top_rows_ != nullptr) {
            plan_.keeps_top_rows = true;
            plan_.sort_operator = top_rows_->sort_operator;
            plan_.nulls_first = top_rows_->nulls_first;
        }
        plan_.may_stop_early = top_rows_ == nullptr && may_stop_early(root_);
        plan_.is_partition = tree_.top != table_;
        note_hidden_rows(root_, split_, plan_);
    }

    void count_rows() {
        scan_.tables = partitions_ != nullptr ? static_cast<double>(partitions_->leaves.size()) : 1;
        scan_.pages = partitions_ != nullptr ? partitions_->pages : table_->pages;
        scan_.tuples = partitions_ != nullptr ? partitions_->tuples : table_->tuples;
        scan_.passing_rows = table_->rows;
        scan_.output_bytes = table_->reltarget->width;
        if (top_rows_ != nullptr) {
            plan_.selected_rows = std::min(2 * top_rows_->rows, table_->rows);
        } else if (split_.host == NIL) {
            plan_.selected_rows = table_->rows;
        } else {
            const double share = clauselist_selectivity(root_, split_.device, 0, JOIN_INNER, nullptr);
            plan_.selected_rows = std::max(scan_.tuples * share, partitions_ != nullptr ? table_->rows : 0);
        }
    }

    void cost_expressions() {
        cost_qual_eval(&scan_.device_clauses, split_.device, root_);
        cost_qual_eval(&scan_.host_clauses, split_.host, root_);
        scan_.outputs = table_->reltarget->cost;
        scan_.ranking = cpu_operator_cost;
    }

    [[nodiscard]] bool fits_buffers() const { return tree_.pages <= NBuffers; }

    // Every partition is expected to give at least one row, which says nothing.
    [[nodiscard]] bool returns_many() const {
        if (partitions_ != nullptr) return plan_.selected_rows > std::max(kHandfulOfRows, scan_.tables);
        return plan_.selected_rows > kHandfulOfRows ||
               (top_rows_ == nullptr && plan_.selected_rows > 1 && tree_.top->rows > kHandfulOfRows);
    }

    // Whether it is cheaper to fetch the selected rows than to scan the table, even if every page comes from disk.
    [[nodiscard]] bool fetching_beats_scanning() const {
        return plan_.selected_rows * prices_.page(0) < scan_.pages * prices_.page(1);
    }

    // `columns` begin with the required ones.
    [[nodiscard]] CacheOutlook outlook_for(const ColumnSet& columns) const {
        CacheOutlook sum;
        if (plan_.passes_hidden_rows) return sum;
        for (const RelOptInfo* table : sample_) {
            Relation relation = table_open(oid_of(table), NoLock);
            const CacheOutlook outlook = cache_outlook(relation, table, tree_, in_table(oid_of(table), columns),
                                                       split_.columns.size(), scan_.toast.bytes);
            table_close(relation, NoLock);
            sum.resident_share += outlook.resident_share / static_cast<double>(sample_.size());
            sum.is_worth_filling = sum.is_worth_filling || outlook.is_worth_filling;
        }
        return sum;
    }

    // Decides whether the columns that the scan only returns are cached too, and gives the outlook for that choice.
    CacheOutlook choose_kept_columns() {
        const ColumnSet& required = split_.columns;
        const ColumnSet wanted = returns_many() ? with_outputs(table_, required) : required;
        const double output_bytes = cached_row_bytes(table_, wanted) - cached_row_bytes(table_, required);
        // Forced scans keep their outputs however wide they are.
        const auto outputs_exceed = [&](double bytes) { return output_bytes > bytes && !settings.force; };
        // A scan returns a TOASTed value as the heap has it.
        const bool must_fetch = has_toasted_outputs_ && !settings.force;
        if (!must_fetch && !outputs_exceed(prices_.device.widest_outputs)) {
            const CacheOutlook outlook = outlook_for(wanted);
            const bool would_copy_much =
                scan_.copies_pages && outputs_exceed(kWidestCopiedOutputs) && outlook.resident_share <= 0.5;
            if (!would_copy_much || (!fits_buffers() && !fetching_beats_scanning())) {
                plan_.keeps_outputs = returns_many();
                return outlook;
            }
        }
        scan_.fetches_outputs = true;
        return outlook_for(required);
    }

    PlannerInfo* root_;
    RelOptInfo* table_;
    const PartitionSet* partitions_;
    const ClauseSplit& split_;
    const TopRowsGoal* top_rows_;
    const Prices& prices_;
    Vector<RelOptInfo*> sample_;  // of the tables that are read
    TableTree tree_;
    bool has_toasted_outputs_ = false;
    ScanEstimate scan_;
    ScanPlan& plan_ = scan_.plan;
};

}  // namespace

Prices current_prices(const RelOptInfo* table) {
    Prices prices{cpu_tuple_cost, 0, 0, parallel_leader_participation,
                  DeviceRates::current().for_clauses(table->baserestrictinfo)};
    get_tablespace_page_costs(table->reltablespace, &prices.scattered_page, &prices.sequential_page);
    return prices;
}

ScanEstimate estimate_scan(PlannerInfo* root, const ScanSubject& subject, const ClauseSplit& split,
                           const Prices& prices) {
    return Estimator(root, subject, split, prices).estimate(subject.index);
}

}  // namespace pg_gpu
