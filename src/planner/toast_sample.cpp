#include "src/planner/toast_sample.h"

#include "src/feed/heap_reader.h"
#include "src/node_walk.h"

extern "C" {
#include "access/htup_details.h"
#include "access/table.h"
#include "access/xact.h"
#include "optimizer/optimizer.h"
#include "utils/snapmgr.h"
#include "utils/syscache.h"
}

namespace pg_gpu {
namespace {

constexpr uint32_t kSamplePages = 4;

// As of the last VACUUM, which takes no lock to learn.
bool has_much_toast(Relation relation, double tuples) {
    if (!OidIsValid(relation->rd_rel->reltoastrelid) || tuples < 1) return false;
    HeapTuple toast = SearchSysCache1(RELOID, ObjectIdGetDatum(relation->rd_rel->reltoastrelid));
    if (!HeapTupleIsValid(toast)) return false;
    const double pages = reinterpret_cast<Form_pg_class>(GETSTRUCT(toast))->relpages;
    ReleaseSysCache(toast);
    constexpr double kBytesPerRow = 100;  // which one TOASTed value in twenty rows would take
    return pages * BLCKSZ > kBytesPerRow * tuples;
}

struct Sample {
    double rows = 0;
    double toasted_rows = 0;
    Bitmapset* attributes = nullptr;  // that had a TOASTed value

    void add(HeapTupleData& tuple, TupleDesc description, const ColumnSet& columns) {
        bool has_toasted = false;
        for (const ColumnSet::Member& column : columns) {
            bool is_null = false;
            const Datum value = heap_getattr(&tuple, column.attribute, description, &is_null);
            if (is_null || column.layout.length != -1 || !is_toasted(value)) continue;
            attributes = bms_add_member(attributes, column.attribute);
            has_toasted = true;
        }
        ++rows;
        toasted_rows += has_toasted ? 1 : 0;
    }
};

Sample take_sample(Relation relation, BlockNumber pages, const ColumnSet& columns) {
    Sample sample;
    HeapReader reader({{relation}}, GetActiveSnapshot(), pages);
    std::array<uint16_t, MaxHeapTuplesPerPage> items{};
    for (uint64_t i = 0; i < kSamplePages; ++i) {
        const BlockNumber block = (2 * i + 1) * pages / (uint64_t{2} * kSamplePages);
        const Buffer buffer = reader.read_one(block);
        const Page page = BufferGetPage(buffer);
        for (const uint16_t item : std::span(items.data(), reader.list_visible(buffer, block, items.data()))) {
            HeapTupleData tuple{};
            tuple.t_data = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, PageGetItemId(page, item)));
            sample.add(tuple, RelationGetDescr(relation), columns);
        }
        ReleaseBuffer(buffer);
    }
    reader.close();
    return sample;
}

Sample sample_if_toasted(Relation relation, double tuples, const ColumnSet& columns) {
    const bool reads_varlena = std::any_of(columns.begin(), columns.end(),
                                           [](const ColumnSet::Member& column) { return column.layout.length == -1; });
    // A serializable transaction would conflict with the writers of what it sampled.
    if (!reads_varlena || !ActiveSnapshotSet() || !IsMVCCSnapshot(GetActiveSnapshot()) || IsolationIsSerializable() ||
        !has_much_toast(relation, tuples)) {
        return {};
    }
    const BlockNumber pages = RelationGetNumberOfBlocks(relation);
    return pages > 0 ? take_sample(relation, pages, columns) : Sample{};
}

}  // namespace

bool is_often_toasted(Oid table, const Node* expression) {
    ColumnSet columns;
    any_node(expression, [&](const Node* node) {
        if (IsA(node, Var)) columns.add(as<Var>(node)->varattno, exprType(node), exprTypmod(node));
        return false;
    });
    Relation relation = table_open(table, NoLock);
    const Sample sample = sample_if_toasted(relation, relation->rd_rel->reltuples, columns);
    table_close(relation, NoLock);
    return sample.toasted_rows > 0 && 10 * sample.toasted_rows >= sample.rows;
}

double toasted_share(PlannerInfo* root, const RelOptInfo* table, Relation relation, const List* clauses,
                     const ColumnSet& columns) {
    const Sample sample = sample_if_toasted(relation, table->tuples, columns);
    if (sample.toasted_rows == 0) return 0;
    List* others = NIL;
    for (RestrictInfo* clause : each<RestrictInfo>(clauses)) {
        const bool reads_toasted = any_node(as<Node>(clause->clause), [&](const Node* node) {
            return IsA(node, Var) && as<Var>(node)->varattno > 0 &&
                   bms_is_member(as<Var>(node)->varattno, sample.attributes);
        });
        if (!reads_toasted) others = lappend(others, clause);
    }
    return sample.toasted_rows / sample.rows * clauselist_selectivity(root, others, 0, JOIN_INNER, nullptr);
}

}  // namespace pg_gpu
