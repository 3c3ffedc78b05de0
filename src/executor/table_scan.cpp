#include "src/executor/table_scan.h"

#include "src/admin/settings.h"
#include "src/admin/shared_state.h"
#include "src/executor/stream_source.h"
#include "src/planner/extension.h"

extern "C" {
#include "executor/executor.h"
#include "pgstat.h"
#include "storage/predicate.h"
}

namespace pg_gpu {

TableScan::TableScan(ScanState& node, const CustomScan& plan)
    : node_(node),
      plan_(ScanPlan::from_nodes(plan.custom_private)),
      qualifier_(&node.ps, plan.custom_exprs, plan_),
      scan_memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan", ALLOCSET_START_SMALL_SIZES)),
      source_memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan sources", ALLOCSET_START_SMALL_SIZES)) {}

void TableScan::open() {
    if (reader_ != nullptr) return;
    const InContext in(scan_memory_);
    Relation relation = node_.ss_currentRelation;
    Snapshot snapshot = node_.ps.state->es_snapshot;
    PredicateLockRelation(relation, snapshot);
    pgstat_count_heap_scan(relation);
    cursor_.end = shared_ != nullptr ? shared_->cursor.end : RelationGetNumberOfBlocks(relation);
    reader_ = make<HeapReader>(relation, snapshot, cursor_.end);
    walker_ = make<PageWalker>(*reader_, cursor_.end);
}

void TableScan::start_sources(BlockNumber first_block) {
    open();
    const InContext in(source_memory_);
    // A prepared plan may outlive the setting or the extension.
    const bool may_offload = settings.enabled && extension_is_installed();
    if (may_offload && settings.force && !queue().any_device(DeviceState::kReady) && queue().restarts == 0) {
        wait_for_devices();
    }
    qualifier_.program();
    const auto* scan =
        make<ScanContext>(ScanContext{qualifier_, *reader_, shared_ != nullptr ? shared_->statistics : statistics_,
                                      plan_.may_stop_early || was_rescanned_ || first_block > 0, may_offload});
    cursor_.next = first_block;
    auto& sources = *make<Vector<RowSource*>>();
    sources.push_back(make<StreamSource>(*scan, *make<AllBlocks>(shared_ != nullptr ? shared_->cursor : cursor_)));
    sources_ = sources;
    mode_ = Mode::kMerging;
}

void TableScan::stop_sources() {
    ExecClearTuple(node_.ss_ScanTupleSlot);
    for (RowSource* source : std::exchange(sources_, {})) source->close();
    MemoryContextReset(source_memory_);
}

std::optional<Checked> TableScan::next_merged() {
    for (;;) {
        RowSource* earliest = nullptr;
        Position position = kEndOfHeap;
        for (RowSource* source : sources_) {
            if (const Position own = source->position(); own < position) {
                earliest = source;
                position = own;
            }
        }
        if (earliest == nullptr) return std::nullopt;
        if (earliest->has_row()) {
            position_ = position;
            return earliest->take(node_.ss_ScanTupleSlot);
        }
        ExecClearTuple(node_.ss_ScanTupleSlot);
        const InContext in(source_memory_);
        earliest->advance();
    }
}

std::optional<Checked> TableScan::next_candidate() {
    if (mode_ == Mode::kAtEnd) return std::nullopt;
    if (mode_ == Mode::kWalking) {
        if (walker_->step_forward_in_page(position_, node_.ss_ScanTupleSlot)) return Checked::kNotAtAll;
        start_sources(block_of(position_) + 1);
    }
    if (mode_ == Mode::kUnstarted) start_sources(0);
    const std::optional<Checked> checked = next_merged();
    if (!checked) {
        stop_sources();
        mode_ = Mode::kAtEnd;
    }
    return checked;
}

std::optional<Checked> TableScan::previous_candidate() {
    open();
    if (mode_ == Mode::kMerging) stop_sources();
    if (mode_ == Mode::kAtEnd || mode_ == Mode::kUnstarted) position_ = position_of(cursor_.end);
    const bool found = walker_->step_back(position_, node_.ss_ScanTupleSlot);
    mode_ = found ? Mode::kWalking : Mode::kUnstarted;
    if (!found) return std::nullopt;
    return Checked::kNotAtAll;
}

bool TableScan::passes(Checked checked) {
    if (checked == Checked::kPassedDevice && !qualifier_.has_host_clauses()) return true;
    node_.ps.ps_ExprContext->ecxt_scantuple = node_.ss_ScanTupleSlot;
    const Qualifier::Verdict verdict = qualifier_.evaluate(checked != Checked::kPassedDevice);
    if (verdict == Qualifier::Verdict::kPassed) return true;
    ++(verdict == Qualifier::Verdict::kFailedDeviceClause ? removed_by_device_ : removed_by_host_);
    return false;
}

TupleTableSlot* TableScan::next() {
    const bool backward = ScanDirectionIsBackward(node_.ps.state->es_direction);
    for (;;) {
        const std::optional<Checked> checked = backward ? previous_candidate() : next_candidate();
        if (!checked) return ExecClearTuple(node_.ss_ScanTupleSlot);
        if (passes(*checked)) return node_.ss_ScanTupleSlot;
        CHECK_FOR_INTERRUPTS();
        ResetExprContext(node_.ps.ps_ExprContext);
    }
}

void TableScan::flush_statistics() {
    ScanStatistics& target = shared_ != nullptr ? shared_->statistics : statistics_;
    target.add(Measure::kRemovedByDevice, std::exchange(removed_by_device_, 0));
    target.add(Measure::kRemovedByHost, std::exchange(removed_by_host_, 0));
}

void TableScan::end() {
    stop_sources();
    if (reader_ != nullptr) std::exchange(reader_, nullptr)->close();
    MemoryContextReset(scan_memory_);
}

void TableScan::rescan() {
    was_rescanned_ = was_rescanned_ || mode_ == Mode::kMerging;
    end();
    mode_ = Mode::kUnstarted;
    // Under EvalPlanQual and Gather, parameters change without a note in chgParam.
    qualifier_.forget_constants();
}

void TableScan::create_shared(void* memory) {
    shared_ = new (memory) Shared{};
    reset_shared();
}

void TableScan::reset_shared() {
    shared_->cursor.end = RelationGetNumberOfBlocks(node_.ss_currentRelation);
    shared_->cursor.next = 0;
}

void TableScan::attach_shared(void* memory) { shared_ = static_cast<Shared*>(memory); }

// PostgreSQL calls this whenever the executor stops, even for a cursor that will go on, but a parallel scan never
// goes on.
void TableScan::detach_shared() {
    flush_statistics();
    if (shared_ == nullptr) return;
    stop_sources();
    mode_ = Mode::kAtEnd;
    if (!IsParallelWorker()) statistics_.take(shared_->statistics);
    shared_ = nullptr;
}

}  // namespace pg_gpu
