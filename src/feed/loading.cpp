#include "src/feed/loading.h"

#include "src/cache/eligibility.h"
#include "src/cache/survey.h"
#include "src/compiler/program_builder.h"
#include "src/feed/stream_source.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "catalog/pg_inherits.h"
#include "optimizer/cost.h"
#include "utils/lsyscache.h"
#include "utils/snapmgr.h"
}

namespace pg_gpu {
namespace {

// A program that selects no row.
class NoRows final : public DeviceWork {
public:
    explicit NoRows(const ColumnSet& columns) : columns_(columns) {
        ProgramBuilder builder;
        builder.filter(Operand::of(boolean(false)));
        program_ = builder.finish();
    }
    const Program& program() override { return *program_; }
    [[nodiscard]] bool is_provisional() const override { return false; }
    [[nodiscard]] const ColumnSet& columns() const override { return columns_; }

private:
    const Program* program_;
    const ColumnSet& columns_;
};

// What the processes of a parallel load share. Followed by the map.
struct SharedLoad {
    static constexpr uint64 kKey = 1;

    Oid relation;
    std::atomic<uint32_t> taken;
    ScanStatistics statistics;
};

void fill_cache(Relation relation, Snapshot snapshot, const ScanMap& map, std::atomic<uint32_t>& taken,
                ScanStatistics& statistics) {
    HeapReader reader(relation, snapshot, map.end_block);
    const ColumnSet none;
    NoRows work(none);
    Filler filler(relation, snapshot, map, statistics);
    const ScanContext scan{.work = work,
                           .reader = reader,
                           .statistics = statistics,
                           .may_stop_early = false,
                           .may_offload = true,
                           .expects_few_rows = true};
    BlockSupply supply(map[map.runs], taken);
    StreamSource source(scan, supply, &filler);
    while (source.position() != kEndOfHeap && filler.is_active()) source.advance();
    source.settle();
    reader.close();
}

ColumnSet choose_columns(Relation relation, const Vector<const char*>* names) {
    ColumnSet columns;
    const TupleDesc description = RelationGetDescr(relation);
    for (int index = 0; index < description->natts; ++index) {
        const FormData_pg_attribute* form = TupleDescAttr(description, index);
        const auto is_this = [&](const char* name) { return strcmp(name, NameStr(form->attname)) == 0; };
        const bool is_stored = !form->attisdropped && form->attgenerated != 'v';
        if (!is_stored || (names != nullptr && std::none_of(names->begin(), names->end(), is_this))) continue;
        if (!columns.add(form->attnum, form->atttypid, form->atttypmod)) {
            ereport(ERROR, errcode(ERRCODE_TOO_MANY_COLUMNS),
                    errmsg("at most %u columns of table \"%s\" can be cached", kMaxColumns,
                           RelationGetRelationName(relation)),
                    errhint("Name the columns that queries use."));
        }
    }
    return columns;
}

uint64_t load_table(Relation relation, const ColumnSet& columns) {
    ScanStatistics statistics;
    Snapshot snapshot = GetActiveSnapshot();
    const BlockNumber pages = RelationGetNumberOfBlocks(relation);
    Survey survey =
        Survey::take({relation, snapshot, pages, columns, columns.size(), SurveyRequest::kLoad, nullptr}, statistics);
    if (survey.bypass != nullptr) {
        ereport(ERROR, errcode(ERRCODE_OBJECT_NOT_IN_PREREQUISITE_STATE),
                errmsg("table \"%s\" cannot be cached: %s", RelationGetRelationName(relation), survey.bypass));
    }
    load_pages(relation, snapshot, *survey.map, statistics);
    survey.release();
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

void load_pages(Relation relation, Snapshot snapshot, const ScanMap& map, ScanStatistics& statistics) {
    std::atomic<uint32_t> taken = 0;
    fill_cache(relation, snapshot, map, taken, statistics);
}

extern "C" [[gnu::visibility("default")]] void pg_gpu_load_worker(dsm_segment* /*segment*/, shm_toc* contents) {
    auto* shared = static_cast<SharedLoad*>(shm_toc_lookup(contents, SharedLoad::kKey, false));
    Relation relation = table_open(shared->relation, AccessShareLock);
    fill_cache(relation, GetActiveSnapshot(), *as<ScanMap>(shared + 1), shared->taken, shared->statistics);
    table_close(relation, AccessShareLock);
}

int load_workers(double pages) {
    constexpr double kWorkerPages = 4096;  // it takes about as long to start as to read half of these
    return static_cast<int>(std::min<double>(max_parallel_workers_per_gather, pages / kWorkerPages));
}

void load_pages_in_parallel(Relation relation, Snapshot snapshot, const ScanMap& map, ScanStatistics& statistics) {
    const int workers = load_workers(map.streamed_pages);
    if (workers == 0) return load_pages(relation, snapshot, map, statistics);
    PushActiveSnapshot(snapshot);
    EnterParallelMode();
    ParallelContext* parallel = CreateParallelContext("pg_gpu", "pg_gpu_load_worker", workers);
    shm_toc_estimate_chunk(&parallel->estimator, sizeof(SharedLoad) + map.size);
    shm_toc_estimate_keys(&parallel->estimator, 1);
    InitializeParallelDSM(parallel);
    auto* shared = new (shm_toc_allocate(parallel->toc, sizeof(SharedLoad) + map.size))
        SharedLoad{RelationGetRelid(relation), 0, {}};
    memcpy(static_cast<void*>(shared + 1), &map, map.size);
    shm_toc_insert(parallel->toc, SharedLoad::kKey, shared);
    LaunchParallelWorkers(parallel);
    fill_cache(relation, snapshot, map, shared->taken, shared->statistics);
    WaitForParallelWorkersToFinish(parallel);
    statistics.take(shared->statistics);
    DestroyParallelContext(parallel);
    ExitParallelMode();
    PopActiveSnapshot();
}

void load_pages_for_query(Relation relation, Snapshot snapshot, const ScanMap& map, const ColumnSet& columns,
                          SegmentOwner& owner, const bool& goes_on, ScanStatistics& statistics) {
    HeapReader reader(relation, snapshot, map.end_block);
    NoRows work(columns);
    const ScanContext scan{.work = work,
                           .reader = reader,
                           .statistics = statistics,
                           .may_stop_early = false,
                           .may_offload = true,
                           .expects_few_rows = true,
                           .owner = &owner};
    std::atomic<uint32_t> taken = 0;
    BlockSupply supply(map[map.runs], taken);
    StreamSource source(scan, supply, nullptr);
    while (source.position() != kEndOfHeap && goes_on) source.advance();
    source.close();
    reader.close();
}

void note_futile_load(Relation relation) {
    const DirectoryLock lock(LW_SHARED);
    if (CachedTable* table = directory().find(file_of(relation))) table->futile_load_time = Clock::now();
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
        pages += load_table(member, choose_columns(member, columns));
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
