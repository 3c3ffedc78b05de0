// The primitives that find a row: in a sorted column, or in the heap.
#pragma once

#include "kernels/tables/row_order.h"
#include "kernels/tables/tiles.h"

namespace pg_gpu {

struct SortedSearch {
    OrderedColumn sorted;
    bool passes_equals;
};

// The first of the rows from `first` up to `end` that does not come before the target, or `end`.
PORTABLE Maybe<int64_t> search_sorted(Value target, int64_t first, int64_t end, Table<SortedSearch> table) {
    if (target.is_undecided()) return undecided;
    const SortedSearch& search = *table.data;
    return first + last_at_most(static_cast<uint32_t>(end - first + 1), [&](uint32_t passed) {
               const int order =
                   search.sorted.order(search.sorted.column[static_cast<uint32_t>(first + passed - 1)], target);
               return order < 0 || (order == 0 && search.passes_equals);
           });
}

// The locator of the row at a position among a table's tiles, with its block's number in place of its page.
PORTABLE int64_t locate_row(int64_t position, Table<Tiles> tiles) {
    const Tile tile = Tile::of(*tiles.data, static_cast<uint32_t>(position / kTileRows));
    const HeapPlace locator = tile.segment->locator(tile.first_row + position % kTileRows);
    return int64_t{tile.segment->blocks[locator.page]} << 16 | locator.item;
}

}  // namespace pg_gpu
