// Costs are stated relative to a sequential scan's, so that they follow the server's own cost settings.
#include "src/planner/scan_cost.h"

#include "src/cache/eligibility.h"
#include "src/cache/survey.h"
#include "src/executor/replanning.h"
#include "src/feed/stream_source.h"
#include "src/node_walk.h"
#include "src/planner/device_rates.h"
#include "src/planner/path_walk.h"
#include "src/planner/toast_sample.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/table.h"
#include "access/xact.h"
#include "optimizer/cost.h"
#include "optimizer/optimizer.h"
#include "parser/parsetree.h"
#include "utils/spccache.h"
}

namespace pg_gpu {
namespace {

// In units of cpu_tuple_cost.
constexpr double kRoundTripTuples = 9000;  // compiling, and waiting for the first chunk
constexpr double kOverlappedTuples = 500;  // the same for a resident partition, which is started early
constexpr double kPageTuples = 12;         // preparing a page
constexpr double kCopyTuples = 40;         // copying it, if it cannot be read in place

// The planner does not divide the cost of pages among workers, though fetching them is most of a streamed scan's work.
// So where there could be workers, a scan without them pays this share of it once more.
constexpr double kSerialPageShare = 0.1;

constexpr double kGroupTuples = 3;
// Loading first pays if streamed chunks would return more groups than this share of their rows.
constexpr double kManyGroups = 0.05;

constexpr double kLargeTablePages = 1024;
constexpr double kHandfulOfRows = 100;
// A first fill is costed as if this much of it were resident already.
constexpr double kFillCredit = 0.3;
// Bytes that a resident scan returns cost this many times as much as reading them from the heap.
constexpr double kReturnedBytesFactor = 2.5;
// To keep more bytes of a row than this, a fill must copy whole pages.
constexpr double kWidestCopiedOutputs = 128;

// As for a bitmap scan, pages cost more the further apart they are.
Cost cost_of_page(const RelOptInfo* table, double visited) {
    Cost scattered = 0;
    Cost sequential = 0;
    get_tablespace_page_costs(table->reltablespace, &scattered, &sequential);
    return std::lerp(scattered, sequential, std::sqrt(visited));
}

// How many processes' worth of work a path gets. The leader helps less as it has more workers to serve.
double processes(const Path& path) {
    const double workers = path.parallel_workers;
    if (workers == 0) return 1;
    return workers + (parallel_leader_participation ? std::max(1 - 0.3 * workers, 0.0) : 0);
}

// The top of a table's tree of partitions or children, and about how large the tree is.
struct Tree {
    Tree(const PlannerInfo* root, const RelOptInfo* table) : top(table), pages(table->pages) {
        if (table->reloptkind != RELOPT_OTHER_MEMBER_REL) return;
        top = root->simple_rel_array[bms_singleton_member(table->top_parent_relids)];
        pages = std::max(pages, root->total_table_pages);
    }

    const RelOptInfo* top;
    double pages;
};

// It may say yes of a subquery that only stands beside such a view.
bool is_behind_barrier(const PlannerInfo* root) {
    for (root = root->parent_root; root != nullptr; root = root->parent_root) {
        for (const RangeTblEntry* entry : each<RangeTblEntry>(root->parse->rtable)) {
            if (entry->security_barrier) return true;
        }
    }
    return false;
}

// The planner charges an index for reading from disk, so it may be several times as fast as its cost says. A first fill
// must not take its place on credit.
bool is_best_indexed(const RelOptInfo* table) {
    const Path* cheapest = cheapest_plain_path(table);
    return cheapest != nullptr && index_part(without_projection(cheapest)) != nullptr;
}

// An index would fetch the same pages, so against one they must not look cheaper than they do to it.
Cost cost_of_fetching(const RelOptInfo* table, double rows) {
    const double pages = std::min<double>(table->pages, rows);
    return pages * cost_of_page(table, is_best_indexed(table) ? pages / std::max<double>(table->pages, 1) : 1);
}

// Whether it is cheaper to fetch these rows than to scan the table, even if every page comes from disk.
bool beats_scan_from_disk(const RelOptInfo* table, double rows) {
    return rows * cost_of_page(table, 0) < table->pages * cost_of_page(table, 1);
}

// What the cache has, and could have, of a scan's columns.
struct Outlook {
    double resident_share = 0;
    bool is_worth_filling = false;
    bool can_load_now = false;
};

double cached_row_bytes(const RelOptInfo* table, const ColumnSet& columns) {
    double row_bytes = sizeof(uint32_t);
    for (const ColumnSet::Member& column : columns) {
        const int32 width = table->attr_widths[column.attribute - table->min_attr];
        row_bytes += holds_bytes(column.layout.storage) ? std::max(width, 16) : 4;
    }
    return row_bytes;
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

// `columns` begin with the required ones.
Outlook cache_outlook(Relation relation, const RelOptInfo* table, const Tree& tree, const ColumnSet& required,
                      const ColumnSet& columns) {
    if (why_transaction_bypasses_cache() != nullptr || why_not_cacheable(relation) != nullptr || !may_plan_on_cache())
        return {};
    double limit = 0;
    for (const DeviceStatus& device : devices())
        limit += device.is_ready() ? static_cast<double>(device.cache_limit) : 0;
    const double bytes =
        table->tuples * cached_row_bytes(table, columns) * tree.pages / std::max<double>(table->pages, 1);
    const Residency residency = Residency::of(relation, columns, bytes <= limit ? columns.size() : required.size());
    const double share = std::min(static_cast<double>(residency.pages) / std::max<double>(table->pages, 1), 1.0);
    // A transaction that has written may have written this table, and such pages are not kept.
    return {share, bytes <= limit && tree.pages >= kLargeTablePages,
            bytes * (1 - share) <= static_cast<double>(residency.free_bytes) && !residency.load_was_futile &&
                !TransactionIdIsValid(GetTopTransactionIdIfAny())};
}

}  // namespace

bool is_in_large_tree(const PlannerInfo* root, const RelOptInfo* table) {
    return Tree(root, table).pages >= kLargeTablePages;
}

ScanCost::ScanCost(PlannerInfo* root, RelOptInfo* table, const ClauseSplit& split, const Finish& finish,
                   const IndexPath* index)
    : rows_(table->rows * finish.selectivity) {
    QualCost device;
    QualCost host;
    cost_qual_eval(&device, split.device, root);
    cost_qual_eval(&host, split.host, root);
    const double visited = index != nullptr ? index->indexselectivity : 1;
    const Cost page_cost = cost_of_page(table, visited);
    const DeviceRates rates = DeviceRates::current();
    const Tree tree(root, table);
    const bool reads_all = finish.kind == ScanPlan::kGroups || finish.kind == ScanPlan::kTopRows;
    plan_.finish = finish.kind;
    plan_.keeps_groups_together = finish.keeps_groups_together;
    plan_.sort_operator = finish.sort_operator;
    plan_.nulls_first = finish.nulls_first;
    plan_.has_security_clauses = root->qual_security_level > 0;
    const Index hiding_levels = is_behind_barrier(root) ? UINT_MAX : root->qual_security_level;
    plan_.hides_rows = hiding_levels > 0;
    plan_.passes_hidden_rows = split.lowest_host_level < hiding_levels;
    plan_.groups = std::min(finish.groups, table->rows);
    plan_.may_stop_early = !reads_all && (root->tuple_fraction > 0 || root->limit_tuples >= 0);
    plan_.is_partition = tree.top != table;
    plan_.selected_rows = split.host == NIL
                              ? table->rows
                              : table->tuples * clauselist_selectivity(root, split.device, 0, JOIN_INNER, nullptr);
    plan_.selected_rows *= finish.selectivity;
    if (reads_all) plan_.selected_rows = std::min(finish.kind == ScanPlan::kGroups ? 0 : 2 * finish.rows, table->rows);
    // Every partition is expected to give at least one row, which says nothing.
    const bool returns_many =
        plan_.selected_rows > kHandfulOfRows ||
        (!reads_all && plan_.selected_rows > 1 && tree.top->rows * finish.selectivity > kHandfulOfRows);
    const ColumnSet wanted = returns_many ? with_outputs(table, split.columns) : split.columns;
    const double output_bytes = cached_row_bytes(table, wanted) - cached_row_bytes(table, split.columns);

    Relation relation = table_open(planner_rt_fetch(table->relid, root)->relid, NoLock);
    const bool fits_buffers = tree.pages <= NBuffers;
    const bool copies = !fits_buffers || !can_read_in_place(relation, settings.chunk_pages);
    const auto outlook_for = [&](const ColumnSet& columns) {
        return plan_.passes_hidden_rows ? Outlook{} : cache_outlook(relation, table, tree, split.columns, columns);
    };
    // Forced scans keep their outputs however wide they are.
    const auto outputs_exceed = [&](double bytes) { return output_bytes > bytes && !settings.force; };
    bool fetches_many = outputs_exceed(rates.widest_outputs);
    Outlook outlook = outlook_for(fetches_many ? split.columns : wanted);
    if (!fetches_many && copies && outputs_exceed(kWidestCopiedOutputs) && outlook.resident_share <= 0.5 &&
        (fits_buffers || beats_scan_from_disk(table, plan_.selected_rows))) {
        fetches_many = true;
        outlook = outlook_for(split.columns);
    }
    plan_.keeps_outputs = returns_many && !fetches_many;
    // A cost must not tell of hidden rows.
    const double rechecked =
        plan_.hides_rows ? 0 : table->tuples * toasted_share(root, table, relation, split.device, split.columns);
    table_close(relation, NoLock);
    plan_.resident_share = outlook.resident_share;
    const double credit = outlook.is_worth_filling && (index != nullptr || !is_best_indexed(table)) ? kFillCredit : 0;

    const double streamed = (1 - plan_.resident_share) * (1 - credit);
    // A scan that may stop early starts with small chunks: its first fill waits too often to get this on credit.
    const bool overlaps = plan_.is_partition && ((credit > 0 && !plan_.may_stop_early) || plan_.resident_share > 0.5);
    startup_ = device.startup + host.startup + table->reltarget->cost.startup +
               ((overlaps ? kOverlappedTuples : kRoundTripTuples) + rates.launch_tuples) * cpu_tuple_cost;
    undivided_ = streamed * (page_cost + rates.link_tuples * cpu_tuple_cost) * table->pages +
                 (1 - streamed) * table->tuples * rates.resident.of(device);
    // A first fill copies only once, and charging for it would keep wide tables out of the cache.
    const double page_tuples = kPageTuples + (copies && credit == 0 ? kCopyTuples : 0);
    feeding_ = (1 - plan_.resident_share) *
               (table->pages * page_tuples * cpu_tuple_cost + table->tuples * rates.streamed.of(device));
    if (index != nullptr) startup_ += (1 - plan_.resident_share) * index->indextotalcost;
    undivided_ *= visited;
    feeding_ *= visited;
    if (fetches_many) undivided_ += (1 - streamed) * cost_of_fetching(table, plan_.selected_rows);
    const double row_pages = fetches_many
                                 ? 0
                                 : kReturnedBytesFactor * std::min<double>(table->pages / std::max(table->tuples, 1.0),
                                                                           1.0 * table->reltarget->width / BLCKSZ);
    const Cost row_cost = streamed * rates.streamed_row_tuples * cpu_tuple_cost +
                          (1 - streamed) * (rates.resident_row_tuples * cpu_tuple_cost + row_pages * page_cost);
    host_ = plan_.selected_rows * (row_cost + host.per_tuple) + rows_ * table->reltarget->cost.per_tuple;
    rechecks_ = rechecked * (rates.streamed_row_tuples * cpu_tuple_cost + device.per_tuple) +
                std::min<double>(rechecked, table->pages) * plan_.resident_share * page_cost;
    if (table->consider_parallel && max_parallel_workers_per_gather > 0)
        serial_surcharge_ = kSerialPageShare * (1 - plan_.resident_share) * visited * table->pages * page_cost;
    if (!reads_all) return;

    // Each chunk has groups, or top rows, of its own.
    const double chunks = visited * table->pages / kMaxSegmentPages;
    plan_.loads_first = outlook.is_worth_filling && outlook.can_load_now &&
                        std::min(chunks * plan_.groups, table->rows) > kManyGroups * visited * table->tuples;
    if (plan_.loads_first) undivided_ += std::exchange(feeding_, 0) + std::exchange(serial_surcharge_, 0);
    const double chunk_rows = plan_.groups + plan_.selected_rows;
    reduction_ = {table->rows, table->tuples, chunk_rows, plan_.loads_first ? 0 : (1 - plan_.resident_share) * chunks};
    const QualCost finishing{0, finish.target != nullptr ? finish.target->cost.per_tuple +
                                                               cpu_operator_cost * list_length(finish.target->exprs)
                                                         : cpu_operator_cost};
    undivided_ += table->rows * rates.resident.of(finishing);
    // A GpuAggregate gives its groups only at the end.
    delays_ = finish.kind == ScanPlan::kGroups;
}

void ScanCost::apply_to(Path& path) const {
    double rows = rows_;
    Cost host = host_;
    if (reduction_) {
        const double chunks =
            reduction_->streamed_chunks + windows_for(path.parallel_workers + 1, reduction_->tuples, plan_.groups);
        rows = std::min(reduction_->selected_rows, chunks * reduction_->chunk_rows);
        host = rows * kGroupTuples * cpu_tuple_cost;
    }
    path.rows = clamp_row_est(rows / processes(path));
    path.startup_cost = startup_ + (delays_ ? offloaded(path) : 0);
    path.total_cost = startup_ + offloaded(path) + (host + rechecks_) / processes(path);
}

Cost ScanCost::offloaded(const Path& path) const {
    return undivided_ + feeding_ / processes(path) + (path.parallel_workers == 0 ? serial_surcharge_ : 0);
}

}  // namespace pg_gpu
