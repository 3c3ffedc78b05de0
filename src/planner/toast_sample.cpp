#include "src/planner/toast_sample.h"

#include "src/feed/heap_reader.h"
#include "src/feed/toast_forecast.h"

extern "C" {
#include "access/detoast.h"
#include "access/htup_details.h"
#include "access/xact.h"
#include "utils/snapmgr.h"
}

namespace pg_gpu {
namespace {

constexpr uint32_t kSamplePages = 4;

bool may_have_much_toast(Relation relation, double pages, double tuples) {
    constexpr double kToastBytes = 100;  // for each row, which one TOASTed value in twenty rows would take
    constexpr double kWideRowBytes = 500;
    const double row_bytes = pages * BLCKSZ / tuples;
    return row_bytes > kWideRowBytes || row_bytes * toast_for_each_page(relation) > kToastBytes;
}

void add_tuple(HeapTupleData& tuple, TupleDesc description, const ColumnSet& columns, Vector<ToastShare>& sums) {
    for (uint32_t i = 0; i < columns.size(); ++i) {
        bool is_null = false;
        const Datum value = heap_getattr(&tuple, columns[i].attribute, description, &is_null);
        if (is_null || columns[i].layout.storage != Storage::kVarlena || !is_toasted(value)) continue;
        const size_t bytes = toast_raw_datum_size(value) - VARHDRSZ;
        sums[i].add(bytes <= kMaxLongBytes ? ToastShare{1, static_cast<double>(bytes), 0} : ToastShare{1, 0, 1});
    }
}

}  // namespace

Vector<ToastShare> sample_toast(Relation relation, double tuples, const ColumnSet& columns) {
    Vector<ToastShare> shares(columns.size());
    const bool reads_varlena = std::ranges::any_of(
        columns, [](const ColumnSet::Member& column) { return column.layout.storage == Storage::kVarlena; });
    // A serializable transaction would conflict with the writers of what it sampled.
    if (!reads_varlena || tuples < 1 || !OidIsValid(relation->rd_rel->reltoastrelid) || !ActiveSnapshotSet() ||
        !IsMVCCSnapshot(GetActiveSnapshot()) || IsolationIsSerializable())
        return shares;
    const BlockNumber pages = RelationGetNumberOfBlocks(relation);
    if (pages == 0 || !may_have_much_toast(relation, pages, tuples)) return shares;
    HeapReader reader({{relation}}, GetActiveSnapshot(), pages);
    reader.counts_rows = false;
    std::array<uint16_t, MaxHeapTuplesPerPage> items{};
    double rows = 0;
    for (uint64_t i = 0; i < kSamplePages; ++i) {
        const BlockNumber block = (2 * i + 1) * pages / (uint64_t{2} * kSamplePages);
        const Buffer buffer = reader.read_one(block);
        const Page page = BufferGetPage(buffer);
        for (const uint16_t item : std::span(items.data(), reader.list_visible(buffer, block, items.data()))) {
            HeapTupleData tuple{};
            tuple.t_data = reinterpret_cast<HeapTupleHeader>(PageGetItem(page, PageGetItemId(page, item)));
            add_tuple(tuple, RelationGetDescr(relation), columns, shares);
            ++rows;
        }
        ReleaseBuffer(buffer);
    }
    reader.close();
    rows = std::max(rows, 1.0);
    for (ToastShare& share : shares) share = {share.values / rows, share.bytes / rows, share.oversized / rows};
    return shares;
}

}  // namespace pg_gpu
