// Filling and dropping the cache for a table and everything that inherits from it.
#pragma once

#include "src/cache/survey.h"

namespace pg_gpu {

// See CachedTable::Load.
void note_pages_left_by_load(Relation relation, Snapshot snapshot, uint32_t pages);
bool would_load_in_vain(Relation relation, Snapshot snapshot, uint32_t missing_pages);

// Consecutive blocks that a load takes in one go.
struct Slice {
    BlockNumber first;
    uint32_t pages;
};

// How many of the table's pages take about as long to load as so many that have no TOASTed values.
uint32_t slice_pages(Relation relation, uint32_t plain_pages);

// Streams the slice's pages that lack the columns, under the active snapshot. Returns why the table cannot be cached,
// or null.
const char* load_slice(Relation relation, const ColumnSet& columns, Slice slice, SurveyRequest::Purpose purpose);

// The table's stored columns that pass the test.
template <class Test>
ColumnSet stored_columns(Relation relation, Test is_wanted) {
    ColumnSet columns = ColumnSet::of_any_size();
    for (int index = 0; index < RelationGetDescr(relation)->natts; ++index) {
        const FormData_pg_attribute* form = TupleDescAttr(RelationGetDescr(relation), index);
        if (!form->attisdropped && form->attgenerated != 'v' && is_wanted(*form))
            columns.add(form->attnum, form->atttypid, form->atttypmod);
    }
    return columns;
}

// Raises unless it is one of the kinds that the two below take.
void check_is_table(Oid relation);

// `columns` lists names, or is null for all columns. Returns how many pages have them resident afterwards.
// A long load tells of its progress in notices.
uint64_t load_tree(Oid relation, const Vector<const char*>* columns);

void drop_tree(Oid relation);

}  // namespace pg_gpu
