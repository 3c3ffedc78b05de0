#include "src/feed/streaming.h"

#include "src/compiler/program_builder.h"
#include "src/feed/stream_source.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/parallel.h"
#include "access/table.h"
#include "access/xact.h"
#include "optimizer/cost.h"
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

// A segment on its way from a worker to the leader. Whoever clears the handle must adopt or release it.
struct Handover {
    std::atomic<SegmentHandle> handle;
    BlockNumber first_block;
};

// What the processes share. Followed by the map, and then the handovers.
struct SharedLoad {
    static constexpr uint64 kKey = 1;

    Oid relation;
    std::optional<SegmentOwner::Place> query_place;  // nothing for the cache
    std::array<AttrNumber, kMaxColumns> attributes;
    uint32_t column_count;
    uint32_t most_handovers;
    std::atomic<uint32_t> taken_pages;
    std::atomic<uint32_t> handover_count;
    std::atomic<bool> has_failed;
    std::atomic<bool> is_abandoned;  // by the leader
    ScanStatistics statistics;

    static size_t bytes(const ScanMap& map, uint32_t handovers) {
        return sizeof(SharedLoad) + MAXALIGN(map.size) + handovers * sizeof(Handover);
    }
    [[nodiscard]] const ScanMap& map() const { return *as<ScanMap>(this + 1); }
    std::span<Handover> handovers() { return {at_offset<Handover>(this, bytes(map(), 0)), most_handovers}; }

    void abandon() {
        is_abandoned = has_failed = true;
        for (Handover& handover : handovers()) queue().segments.release(handover.handle.exchange(0));
    }
};

// `leader` is null in a worker.
class LoadOwner final : public SegmentOwner {
public:
    LoadOwner(SharedLoad& load, SegmentOwner* leader) : load_(load), leader_(leader) {}

    [[nodiscard]] Place place() const override { return load_.query_place.value_or(Place{}); }

    void take(SegmentHandle handle, BlockNumber first_block) override {
        if (handle == 0) load_.has_failed = true;
        if (leader_ != nullptr) return leader_->take(handle, first_block);
        const uint32_t index = load_.handover_count++;
        if (index >= load_.most_handovers) {
            load_.has_failed = true;
            return queue().segments.release(handle);
        }
        load_.handovers()[index].first_block = first_block;
        load_.handovers()[index].handle = handle;
        if (load_.is_abandoned) load_.abandon();
    }

private:
    SharedLoad& load_;
    SegmentOwner* leader_;
};

void stream_share(Relation relation, Snapshot snapshot, SharedLoad& load, SegmentOwner* leader) {
    const ScanMap& map = load.map();
    ColumnSet columns;
    for (const AttrNumber attribute : std::span(load.attributes).first(load.column_count)) {
        const FormData_pg_attribute* form = TupleDescAttr(RelationGetDescr(relation), attribute - 1);
        columns.add(attribute, form->atttypid, form->atttypmod);
    }
    HeapReader reader({{relation}}, snapshot, map.end_block);
    // Rows that enter the cache count as read when the query takes them from there.
    reader.counts_rows = load.query_place.has_value();
    NoRows work(columns);
    LoadOwner owner(load, leader);
    const bool fills = !load.query_place;
    const ScanContext scan{.work = work,
                           .reader = reader,
                           .statistics = load.statistics,
                           .may_stop_early = false,
                           .may_offload = true,
                           .expects_few_rows = true,
                           .owner = fills ? nullptr : &owner};
    BlockSupply supply(map[map.runs], load.taken_pages);
    StreamSource& source = *make<StreamSource>(scan, supply, fills ? &map : nullptr);
    while (source.position() != kEndOfHeap && !(fills ? source.has_stopped_filling() : load.has_failed.load()))
        source.advance();
    source.settle();
    reader.close();
}

// `owner` is null for the cache.
void stream(Relation relation, Snapshot snapshot, const ScanMap& map, const ColumnSet& columns, SegmentOwner* owner,
            int workers, ScanStatistics& statistics) {
    constexpr uint32_t kFewestChunkPages = 8;  // on average
    const uint32_t handovers = workers == 0 || owner == nullptr    ? 0
                               : toast_for_each_page(relation) > 1 ? map.streamed_pages
                                                                   : map.streamed_pages / kFewestChunkPages;
    const size_t bytes = SharedLoad::bytes(map, handovers);
    ParallelContext* parallel = nullptr;
    if (workers > 0) {
        PushActiveSnapshot(snapshot);
        EnterParallelMode();
        parallel = CreateParallelContext("pg_gpu", "pg_gpu_streaming_worker", workers);
        shm_toc_estimate_chunk(&parallel->estimator, bytes);
        shm_toc_estimate_keys(&parallel->estimator, 1);
        InitializeParallelDSM(parallel);
    }
    SharedLoad& load = *new (workers > 0 ? shm_toc_allocate(parallel->toc, bytes) : palloc(bytes)) SharedLoad{};
    load.relation = RelationGetRelid(relation);
    if (owner != nullptr) load.query_place = owner->place();
    for (const ColumnSet::Member& column : columns) load.attributes[load.column_count++] = column.attribute;
    load.most_handovers = handovers;
    memcpy(static_cast<void*>(&load + 1), &map, map.size);
    std::uninitialized_value_construct_n(load.handovers().data(), handovers);
    if (workers > 0 && parallel->seg != nullptr) {
        on_dsm_detach(
            parallel->seg, [](dsm_segment*, Datum shared) { as<SharedLoad>(DatumGetPointer(shared))->abandon(); },
            PointerGetDatum(&load));
        shm_toc_insert(parallel->toc, SharedLoad::kKey, &load);
        LaunchParallelWorkers(parallel);
    }
    stream_share(relation, snapshot, load, owner);
    if (workers > 0) WaitForParallelWorkersToFinish(parallel);
    for (Handover& handover : load.handovers().first(std::min(load.handover_count.load(), handovers)))
        owner->take(handover.handle.exchange(0), handover.first_block);
    if (load.has_failed) owner->take(0, 0);
    statistics.take(load.statistics);
    if (workers == 0) return;
    DestroyParallelContext(parallel);
    ExitParallelMode();
    PopActiveSnapshot();
}

}  // namespace

extern "C" [[gnu::visibility("default")]] void pg_gpu_streaming_worker(dsm_segment* /*segment*/, shm_toc* contents) {
    SharedLoad& load = *static_cast<SharedLoad*>(shm_toc_lookup(contents, SharedLoad::kKey, false));
    Relation relation = table_open(load.relation, AccessShareLock);
    stream_share(relation, GetActiveSnapshot(), load, nullptr);
    table_close(relation, AccessShareLock);
}

int streaming_workers(Relation relation, double pages) {
    constexpr double kWorkerPages = 4096;  // it takes about as long to start as to read half of these
    constexpr double kFewPages = 32;
    if (pages < kFewPages) return 0;
    return static_cast<int>(
        std::min<double>(max_parallel_workers_per_gather, pages * (1 + toast_for_each_page(relation)) / kWorkerPages));
}

void stream_into_cache(Relation relation, Snapshot snapshot, const ScanMap& map, int workers,
                       ScanStatistics& statistics) {
    if (map[map.tables].front().cached_id != 0) stream(relation, snapshot, map, {}, nullptr, workers, statistics);
}

void stream_into_query(Relation relation, Snapshot snapshot, const ScanMap& map, const ColumnSet& columns,
                       SegmentOwner& owner, ScanStatistics& statistics) {
    stream(relation, snapshot, map, columns, &owner,
           RelationUsesLocalBuffers(relation) ? 0 : streaming_workers(relation, map.streamed_pages), statistics);
}

}  // namespace pg_gpu
