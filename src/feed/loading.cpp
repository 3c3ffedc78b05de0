#include "src/feed/loading.h"

#include "src/cache/eligibility.h"
#include "src/cache/survey.h"
#include "src/feed/streaming.h"
#include "src/feed/toast_forecast.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/table.h"
#include "catalog/pg_inherits.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
}

namespace pg_gpu {
namespace {

class SliceFilter final : public PageFilter {
public:
    explicit SliceFilter(Slice slice) : run_{slice.first, std::min(slice.pages, InvalidBlockNumber - slice.first), 0} {}
    std::span<const ScanMap::Run> candidates() override { return {&run_, 1}; }

private:
    ScanMap::Run run_;
};

class Progress {
public:
    Progress(Oid root, uint64_t pages) : root_(root), pages_(pages) {}

    void add(uint64_t pages) {
        done_ += pages;
        if (done_ >= pages_ || Clock::now() < last_notice_ + kPause) return;
        last_notice_ = Clock::now();
        ereport(NOTICE,
                errmsg("loading table \"%s\": %zu of %zu pages have been read", get_rel_name(root_), done_, pages_));
    }

private:
    static constexpr std::chrono::seconds kPause{5};

    Oid root_;
    size_t pages_;
    size_t done_ = 0;
    Instant last_notice_ = Clock::now();
};

uint64_t load_table(Relation relation, const Vector<const char*>* names, Progress& progress) {
    const uint32_t most_pages = slice_pages(relation, 64 * kMaxSegmentPages);
    const ColumnSet columns = stored_columns(relation, [&](const FormData_pg_attribute& form) {
        const auto is_this = [&](const char* name) { return strcmp(name, NameStr(form.attname)) == 0; };
        return names == nullptr || std::ranges::any_of(*names, is_this);
    });
    const BlockNumber pages = RelationGetNumberOfBlocks(relation);
    Slice slice{0, 0};
    do {
        slice.pages = std::min(most_pages, pages - slice.first);
        if (const char* obstacle = load_slice(relation, columns, slice, SurveyRequest::kLoad)) {
            ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                    errmsg("table \"%s\" cannot be cached: %s", RelationGetRelationName(relation), obstacle));
        }
        progress.add(slice.pages);
        slice.first += slice.pages;
    } while (slice.first < pages);
    return Residency::of(relation, columns, columns.size()).pages;
}

// Calls `visit` with each table of the tree that has rows of its own, and whether it is the one named.
template <class Visit>
void for_each_member(Oid root, Visit visit) {
    const List* members = find_all_inheritors(root, AccessShareLock, nullptr);
    MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "pg_gpu cache table", ALLOCSET_DEFAULT_SIZES);
    for (int i = 0; i < list_length(members); ++i) {
        const InContext in(memory);
        Relation relation = table_open(list_nth_oid(members, i), NoLock);
        const char kind = relation->rd_rel->relkind;
        if (kind == RELKIND_RELATION || kind == RELKIND_MATVIEW) visit(relation, i == 0);
        table_close(relation, NoLock);
        MemoryContextReset(memory);
    }
    MemoryContextDelete(memory);
}

}  // namespace

void note_pages_left_by_load(Relation relation, Snapshot snapshot, uint32_t pages) {
    const DirectoryLock lock(LW_EXCLUSIVE);
    if (CachedTable* table = directory().find(file_of(relation)))
        table->last_load = {Clock::now(), snapshot->xmin, pages};
}

bool would_load_in_vain(Relation relation, Snapshot snapshot, uint32_t missing_pages) {
    const DirectoryLock lock(LW_SHARED);
    const CachedTable* table = directory().find(file_of(relation));
    return table != nullptr && table->last_load.would_be_repeated(snapshot->xmin, missing_pages);
}

uint32_t slice_pages(Relation relation, uint32_t plain_pages) {
    constexpr uint32_t kFewest = 64;
    const auto weight = static_cast<uint32_t>(1 + toast_for_each_page(relation));
    return std::max(plain_pages / weight, kFewest);
}

const char* load_slice(Relation relation, const ColumnSet& columns, Slice slice, SurveyRequest::Purpose purpose) {
    ScanStatistics statistics;
    SliceFilter filter(slice);
    const BlockNumber pages = RelationGetNumberOfBlocks(relation);
    Survey survey = Survey::take(
        {relation, GetActiveSnapshot(), pages, columns, columns.size(), purpose, nullptr, &filter}, statistics);
    if (survey.bypass == nullptr && survey.map->streamed_pages > 0)
        stream_into_cache(relation, GetActiveSnapshot(), *survey.map, 0, statistics);
    survey.release();
    return survey.bypass;
}

void check_is_table(Oid relation) {
    const char kind = get_rel_relkind(relation);
    if (kind != RELKIND_RELATION && kind != RELKIND_PARTITIONED_TABLE && kind != RELKIND_MATVIEW) {
        ereport(ERROR, errcode(ERRCODE_WRONG_OBJECT_TYPE),
                errmsg("\"%s\" is not a table or materialized view", get_rel_name(relation)));
    }
}

uint64_t load_tree(Oid relation, const Vector<const char*>* columns) {
    for (size_t i = 0; columns != nullptr && i < columns->size(); ++i) {
        if (get_attnum(relation, (*columns)[i]) > 0) continue;
        ereport(ERROR, errcode(ERRCODE_UNDEFINED_COLUMN),
                errmsg("column \"%s\" of relation \"%s\" does not exist", (*columns)[i], get_rel_name(relation)));
    }
    wait_for_devices();
    uint64_t all_pages = 0;
    for_each_member(relation, [&](Relation member, bool /*is_root*/) {
        if (why_not_cacheable(member) == nullptr) all_pages += RelationGetNumberOfBlocks(member);
    });
    Progress progress(relation, all_pages);
    uint64_t pages = 0;
    const char* obstacle = nullptr;
    Oid refused = InvalidOid;
    bool loaded_any = false;
    for_each_member(relation, [&](Relation member, bool is_root) {
        if (const char* reason = is_root ? nullptr : why_not_cacheable(member)) {
            obstacle = reason;
            refused = RelationGetRelid(member);
            return;
        }
        pages += load_table(member, columns, progress);
        loaded_any = true;
    });
    if (obstacle != nullptr) {
        ereport(loaded_any ? NOTICE : ERROR,
                errcode(loaded_any ? ERRCODE_SUCCESSFUL_COMPLETION : ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("partition or child \"%s\" of table \"%s\" cannot be cached: %s", get_rel_name(refused),
                       get_rel_name(relation), obstacle));
    }
    return pages;
}

void drop_tree(Oid relation) {
    for_each_member(relation, [](Relation member, bool /*is_root*/) {
        const DirectoryLock lock(LW_EXCLUSIVE);
        if (CachedTable* table = directory().find(file_of(member))) directory().drop(*table);
    });
}

}  // namespace pg_gpu
