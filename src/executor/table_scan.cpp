#include "src/executor/table_scan.h"

#include "src/cache/eligibility.h"
#include "src/cache/map_draft.h"
#include "src/executor/replanning.h"
#include "src/feed/resident_source.h"
#include "src/node_walk.h"
#include "src/runtime/extension.h"
#include "src/runtime/settings.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/parallel.h"
#include "access/xact.h"
#include "executor/executor.h"
#include "optimizer/cost.h"
#include "pgstat.h"
#include "storage/predicate.h"
}

namespace pg_gpu {
namespace {

const ScanMap* joined_map(std::span<const Survey> surveys) {
    MapDraft draft;
    for (const Survey& survey : surveys) draft.append(*survey.map);
    return draft.finish();
}

constexpr int kSiblingsAhead = 8;
constexpr int kMostRestarts = 8;  // each costs a round trip, so a scan whose settings keep changing stays on the host

}  // namespace

TableScan::TableScan(ScanState& node, const ScanPlan& plan, ScannedPartitions& tables, Qualifier& qualifier,
                     const List* targets)
    : node_(node),
      plan_(plan),
      tables_(tables),
      qualifier_(qualifier),
      columns_(qualifier_.columns()),
      reads_settings_(qualifier.constants().may_change()),
      scan_memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan", ALLOCSET_START_SMALL_SIZES)),
      source_memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan sources", ALLOCSET_START_SMALL_SIZES)),
      is_synchronized_(plan.may_stop_early && !settings.force && !node.ps.plan->parallel_aware &&
                       node.ps.state->es_epq_active == nullptr &&
                       (node.ps.state->es_top_eflags & (EXEC_FLAG_BACKWARD | EXEC_FLAG_REWIND)) == 0) {
    choose_columns(targets);
}

// A row can be made of cached columns unless it needs a system column or the whole tuple.
void TableScan::choose_columns(const List* targets) {
    const auto add_outputs = [&](const Node* node) {
        const Var* column = as<Var>(node);
        if (!IsA(node, Var) || column->varattno == TableOidAttributeNumber) return false;
        if (column->varattno <= 0) return true;
        const std::optional<uint32_t> index = plan_.keeps_outputs
                                                  ? columns_.add(column->varattno, column->vartype, column->vartypmod)
                                                  : columns_.find(column->varattno);
        if (std::count(output_attributes_.begin(), output_attributes_.end(), column->varattno) == 0) {
            output_attributes_.push_back(column->varattno);
        }
        // A numeric's default has a longer header than one that is rebuilt, which pg_column_size would show.
        const auto has_default = [&](const ScannedTable& table) {
            return TupleDescAttr(RelationGetDescr(table.relation), table.own_attribute(column->varattno) - 1)
                ->atthasmissing;
        };
        return !index || (columns_[*index].layout.storage == Storage::kDecimal &&
                          std::ranges::any_of(tables_.all(), has_default));
    };
    outputs_are_cacheable_ = !any_node(as<Node>(targets), add_outputs);
    for (const Qualifier::Clause& clause : qualifier_.clauses()) {
        if (clause.compilable == nullptr && any_node(clause.original, add_outputs)) outputs_are_cacheable_ = false;
    }
    if (!outputs_are_cacheable_) columns_.truncate(qualifier_.columns().size());
}

void TableScan::filter_pages(IndexFilter* filter) {
    filter_ = filter;
    reads_settings_ = reads_settings_ || filter->keys().may_change();
}

// A prepared plan may outlive the setting or the extension.
bool TableScan::may_offload() const { return settings.enabled && extension_is_installed(); }

const ScanMap& TableScan::map() const { return shared_ != nullptr ? *as<ScanMap>(shared_ + 1) : *map_; }

void TableScan::survey() {
    const InContext in(scan_memory_);
    if (may_offload() && settings.force && !queue().any_device(DeviceState::kReady) && queue().generation == 0) {
        wait_for_devices();
    }
    const bool is_first = !std::exchange(was_surveyed_, true);
    const char* bypass = !may_offload()                             ? "pg_gpu is off"
                         : node_.ps.state->es_epq_active != nullptr ? "rows are being rechecked"
                         : plan_.passes_hidden_rows                 ? "a clause that hides rows runs on the host"
                                                                    : why_session_bypasses_cache();
    Snapshot snapshot = node_.ps.state->es_snapshot;
    // After pruning, a rescan may be the first to read a partition.
    const auto purpose = is_first || plan_.pruning != NIL ? SurveyRequest::kScan : SurveyRequest::kRescan;
    auto& surveys = *make<Vector<Survey>>();
    bypass_ = nullptr;
    for (const ScannedTable& table : tables_.for_next_scan()) {
        // A writer that adds a page after they are counted must find the lock.
        PredicateLockRelation(table.relation, snapshot);
        surveys.push_back(
            Survey::take({table.relation, snapshot, RelationGetNumberOfBlocks(table.relation),
                          table.own_columns(columns_), qualifier_.columns().size(), purpose, bypass, filter_},
                         statistics_));
        if (bypass_ == nullptr) bypass_ = surveys.back().bypass;
    }
    surveys_ = surveys;
    map_ = surveys.size() == 1 ? surveys.front().map : joined_map(surveys);
    if (is_first) check_residency(plan_, *map_);
}

void TableScan::open() {
    if (reader_ != nullptr) return;
    if (shared_ == nullptr && map_ == nullptr) survey();
    const InContext in(scan_memory_);
    reader_ = make<HeapReader>(tables_.of(map()), node_.ps.state->es_snapshot, map().end_block);
    walker_ = make<PageWalker>(*reader_, map().end_block);
}

// What a sequential scan does before its first page.
void TableScan::begin_scan() {
    open();
    for (const ScannedTable& table : reader_->tables()) pgstat_count_heap_scan(table.relation);
    expected_rows_ += plan_.selected_rows;
}

void TableScan::start_sources(BlockNumber first_block) {
    open();
    const InContext in(source_memory_);
    has_only_range_tests_ = qualifier_.program().instructions.count == 0;
    needed_host_ = needed_host_ || qualifier_.is_provisional() || qualifier_.needs_whole_rows();
    const ScanMap& pages = map();
    ScanStatistics& statistics = shared_ != nullptr ? shared_->statistics : statistics_;
    ScanCursors& cursors = shared_ != nullptr ? shared_->cursors : cursors_;
    if (shared_ == nullptr) cursors.start_at(pages, first_block);
    const bool may_stop_early = plan_.may_stop_early || was_cut_short_ || first_block > 0;
    const auto& scan = *make<ScanContext>(
        ScanContext{qualifier_, *reader_, statistics, may_stop_early, may_offload(), counts_are_secret(),
                    plan_.hides_rows, are_few(plan_.selected_rows, pages.end_block), nullptr, stop_block_});

    auto& outputs = *make<ScanOutputs>();
    outputs.all = &columns_;
    outputs.from_device =
        outputs_are_cacheable_ && (pages.has_outputs || columns_.size() == qualifier_.columns().size());
    for (const AttrNumber attribute : output_attributes_) {
        if (outputs.from_device) outputs.columns.push_back(columns_.find(attribute).value_or(0));
    }
    const uint32_t processes = shared_ != nullptr ? shared_->processes : 1;
    const Plan& plan = *node_.ps.plan;
    const double row_bytes =
        static_cast<double>(outputs.row_set_bytes(0, 8)) / 8 + (outputs.from_device ? plan.plan_width : 0);

    auto& sources = *make<Vector<RowSource*>>();
    uint32_t devices_used = 0;
    for (const ScanMap::Resident& resident : pages[pages.residents]) devices_used |= 1U << resident.device;
    for (; devices_used != 0; devices_used &= devices_used - 1) {
        const uint32_t device = std::countr_zero(devices_used);
        auto* source = make<ResidentSource>(scan, pages, outputs, device, cursors.windows[device],
                                            ResidentSource::Expectation{plan_.selected_rows * row_bytes, processes});
        source->start();
        sources.push_back(source);
    }
    if (pages.streamed_pages > 0)
        sources.push_back(make<StreamSource>(scan, *make<BlockSupply>(pages[pages.runs], cursors.streamed), &pages));
    sources_ = sources;
    // The few pages that have changed are read while the device scans the others.
    if (pages.streamed_pages > 0 && sources.size() > 1 && !may_stop_early && !plan_.is_partition &&
        !qualifier_.is_provisional())
        static_cast<StreamSource*>(sources.back())->start();
}

// Until the key's subquery has run, the device can drop no row. It may run once a row has passed, as one of the first
// usually does.
void TableScan::learn_sort_key() {
    constexpr int kMostRows = 32;
    if (!plan_.keeps_top_rows || shared_ != nullptr) return;
    qualifier_.program();
    ExprContext* context = node_.ps.ps_ExprContext;
    const bool counts_rows = std::exchange(reader_->counts_rows, false);
    Position position = position_of(0);
    for (int i = 0; i < kMostRows && qualifier_.awaits_sort_key(); ++i) {
        if (!walker_->step_forward(position, context->ecxt_scantuple = node_.ss_ScanTupleSlot)) break;
        qualifier_.evaluate(true);
        ResetExprContext(context);
    }
    reader_->counts_rows = counts_rows;
}

// Only resident windows are put in flight, which reads no page and evaluates nothing that could raise. It would take a
// predicate lock on a partition that the query may never reach.
void TableScan::start_siblings() {
    TableScan* next = IsolationIsSerializable() ? nullptr : sibling_;
    for (int i = 0; i < kSiblingsAhead && next != nullptr && !IsInParallelMode(); ++i, next = next->sibling_) {
        const bool is_resident = next->plan_.resident_share >= 0.5 && next->filter_ == nullptr;
        if (next->mode_ != Mode::kUnstarted || next->was_surveyed_ || !is_resident) continue;
        next->start_sources(0);
        next->mode_ = Mode::kStartedEarly;
    }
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
        if (earliest == nullptr || block_of(position) >= stop_block_) return std::nullopt;
        if (earliest->has_row()) {
            position_ = position;
            const InContext in(node_.ps.ps_ExprContext->ecxt_per_tuple_memory);
            return earliest->take(node_.ss_ScanTupleSlot);
        }
        ExecClearTuple(node_.ss_ScanTupleSlot);
        const InContext in(source_memory_);
        earliest->advance();
    }
}

std::optional<Checked> TableScan::next_in_circuit() {
    if (mode_ == Mode::kUnstarted) {
        if (const InContext in(scan_memory_); head_ == nullptr)
            head_ = ScanHead::of(node_.ss_currentRelation, node_.ps.state->es_snapshot);
        if (head_ == nullptr) return next_candidate();
        if (head_->step(position_, node_.ss_ScanTupleSlot)) return Checked::kNotAtAll;
        open();
        expected_rows_ += plan_.selected_rows;
        position_ = position_of(head_->end) - 1;
        mode_ = Mode::kWalking;
    }
    std::optional<Checked> checked = next_candidate();
    if (!checked && head_ != nullptr && stop_block_ == InvalidBlockNumber) {
        stop_block_ = head_->first;
        position_ = position_of(0);
        mode_ = Mode::kWalking;
        checked = next_candidate();
    }
    return checked;
}

std::optional<Checked> TableScan::next_candidate() {
    if (mode_ == Mode::kAtEnd) return std::nullopt;
    if (stays_on_host_) return next_on_host();
    if (mode_ == Mode::kWalking) {
        if (walker_->step_forward_in_page(position_, node_.ss_ScanTupleSlot)) return Checked::kNotAtAll;
        start_sources(block_of(position_) + 1);
    } else if (mode_ != Mode::kMerging) {
        begin_scan();
        if (mode_ == Mode::kUnstarted) {
            learn_sort_key();
            start_sources(0);
        }
        start_siblings();
    }
    mode_ = Mode::kMerging;
    const std::optional<Checked> checked = next_merged();
    if (!checked) {
        stop_sources();
        if (plan_.is_partition) qualifier_.shrink();
        mode_ = Mode::kAtEnd;
    }
    return checked;
}

std::optional<Checked> TableScan::next_on_host() {
    open();
    if (mode_ == Mode::kUnstarted) {
        begin_scan();
        position_ = position_of(0);
    }
    const bool found = walker_->step_forward(position_, node_.ss_ScanTupleSlot) && block_of(position_) < stop_block_;
    mode_ = found ? Mode::kWalking : Mode::kAtEnd;
    return found ? std::optional(Checked::kNotAtAll) : std::nullopt;
}

std::optional<Checked> TableScan::previous_candidate() {
    open();
    stop_sources();
    if (mode_ == Mode::kUnstarted || mode_ == Mode::kStartedEarly) begin_scan();
    if (mode_ != Mode::kMerging && mode_ != Mode::kWalking) position_ = position_of(map().end_block);
    const bool found = walker_->step_back(position_, node_.ss_ScanTupleSlot);
    mode_ = found ? Mode::kWalking : Mode::kUnstarted;
    if (!found) return std::nullopt;
    return Checked::kNotAtAll;
}

bool TableScan::passes(Checked checked) {
    if (checked == Checked::kPassedDevice && !qualifier_.needs_passed_rows()) return true;
    node_.ps.ps_ExprContext->ecxt_scantuple = node_.ss_ScanTupleSlot;
    const Qualifier::Verdict verdict = qualifier_.evaluate(checked != Checked::kPassedDevice);
    if (verdict == Qualifier::Verdict::kPassed) return true;
    ++(verdict == Qualifier::Verdict::kFailedDeviceClause ? removed_by_device_ : removed_by_host_);
    return false;
}

// A parallel query cannot change a setting.
bool TableScan::settings_may_have_changed() {
    const bool is_new_run = std::exchange(checked_run_, current_executor_run()) != current_executor_run();
    return (is_new_run || plan_.has_side_effects) && !stays_on_host_ && !IsInParallelMode();
}

void TableScan::follow_settings() {
    const bool has_stale_filter = filter_ != nullptr && !filter_->keys().still_hold();
    if (!has_stale_filter && qualifier_.constants().still_hold()) return;
    statistics_.add(Measure::kSettingChanges);
    stop_sources();
    qualifier_.forget();
    if (has_stale_filter) {
        filter_ = nullptr;
        close();
        open();
    }
    if (mode_ == Mode::kStartedEarly) mode_ = Mode::kUnstarted;
    if (mode_ == Mode::kMerging) mode_ = Mode::kWalking;
    if (mode_ == Mode::kWalking && ++restarts_ > kMostRestarts) {
        stays_on_host_ = true;
        qualifier_.stop_keeping_constants();
    }
}

TupleTableSlot* TableScan::next() {
    const bool backward = ScanDirectionIsBackward(node_.ps.state->es_direction);
    for (;;) {
        if (reads_settings_ && settings_may_have_changed()) follow_settings();
        const std::optional<Checked> checked = backward           ? previous_candidate()
                                               : is_synchronized_ ? next_in_circuit()
                                                                  : next_candidate();
        if (!checked) return ExecClearTuple(node_.ss_ScanTupleSlot);
        if (passes(*checked)) return ++returned_rows_, node_.ss_ScanTupleSlot;
        CHECK_FOR_INTERRUPTS();
        ResetExprContext(node_.ps.ps_ExprContext);
    }
}

void TableScan::end() {
    const bool is_under_way =
        mode_ == Mode::kMerging || mode_ == Mode::kWalking || (mode_ == Mode::kUnstarted && head_ != nullptr);
    if (is_synchronized_ && is_under_way) ScanHead::note_stop(node_.ss_currentRelation, block_of(position_));
    close();
    if (head_ != nullptr) std::exchange(head_, nullptr)->close();
    stop_block_ = InvalidBlockNumber;
    MemoryContextReset(scan_memory_);
}

void TableScan::close() {
    stop_sources();
    if (reader_ != nullptr) std::exchange(reader_, nullptr)->close();
    for (Survey& survey : std::exchange(surveys_, {})) survey.release();
    map_ = nullptr;
}

void TableScan::count_use() const {
    for (uint32_t id = 0; id < devices().size(); ++id) {
        if (statistics_.used_device(id)) devices()[id].count(kScans);
    }
    constexpr double kFewRows = 10000;
    constexpr double kMostShare = 0.25;
    constexpr double kMostExcess = 10;
    const auto removed =
        static_cast<double>(statistics_[Measure::kRemovedByDevice] + statistics_[Measure::kRemovedByHost]);
    const auto are_many = [&](double rows) { return rows > kFewRows && rows > kMostShare * removed; };
    // A row that comes back to be checked takes several times as long as in a sequential scan.
    const auto checked = static_cast<double>(
        statistics_[Measure::kRechecked] + (qualifier_.needs_whole_rows() ? statistics_[Measure::kRemovedByHost] : 0));
    // The planner expected the scan to spare the nodes above it, as it guesses for a parameter, and gave them no
    // workers.
    const bool was_to_spare = plan_.keeps_top_rows || (has_only_range_tests_ && !node_.ps.plan->parallel_aware &&
                                                       max_parallel_workers_per_gather > 0);
    const bool spared_little =
        was_to_spare && are_many(returned_rows_) && returned_rows_ > kMostExcess * expected_rows_;
    if (!plan_.hides_rows && (are_many(checked) || spared_little))
        replan_after_setback(Setback::kScan, *node_.ps.state);
}

bool TableScan::counts_are_secret() const { return plan_.passes_hidden_rows || (plan_.hides_rows && needed_host_); }

// The processes of a parallel scan keep its map, and so the leader keeps the pins.
void TableScan::rescan() {
    was_cut_short_ = was_cut_short_ || mode_ == Mode::kMerging;
    if (shared_ == nullptr) {
        end();
    } else {
        stop_sources();
    }
    mode_ = Mode::kUnstarted;
    // Under EvalPlanQual and Gather, parameters change without a note in chgParam.
    qualifier_.restart();
}

size_t TableScan::shared_bytes() {
    end();
    survey();
    return sizeof(Shared) + map_->size;
}

void TableScan::create_shared(void* memory, int workers) {
    shared_ = new (memory) Shared{};
    shared_->processes = workers + 1;
    memcpy(static_cast<void*>(shared_ + 1), map_, map_->size);
}

void TableScan::reset_shared() { shared_->cursors.start_at(map(), 0); }

void TableScan::attach_shared(void* memory) { shared_ = static_cast<Shared*>(memory); }

// PostgreSQL calls this whenever the executor stops, even for a cursor that will go on, but a parallel scan never
// goes on.
void TableScan::detach_shared() {
    ScanStatistics& target = shared_ != nullptr ? shared_->statistics : statistics_;
    target.add(Measure::kRemovedByDevice, std::exchange(removed_by_device_, 0));
    target.add(Measure::kRemovedByHost, std::exchange(removed_by_host_, 0));
    if (shared_ == nullptr) return;
    stop_sources();
    mode_ = Mode::kAtEnd;
    if (!IsParallelWorker()) statistics_.take(shared_->statistics);
    shared_ = nullptr;
}

}  // namespace pg_gpu
