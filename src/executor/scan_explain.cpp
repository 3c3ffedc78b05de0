#include "src/executor/scan_explain.h"

#include "src/executor/top_rows.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "nodes/makefuncs.h"
#include "utils/ruleutils.h"
}

namespace pg_gpu {
namespace {

struct Line {
    const char* label;
    Measure measure;
    bool even_if_zero;  // in the text format; the others always have every line
};

constexpr Line kCounts[] = {
    {"Rows Removed by Device Filter", Measure::kRemovedByDevice, false},
    {"Rows Removed by Host Filter", Measure::kRemovedByHost, false},
    {"Rows Rechecked", Measure::kRechecked, true},
    {"Chunks", Measure::kChunks, true},
    {"Pages Resident", Measure::kPagesResident, true},
    {"Pages Skipped", Measure::kPagesSkipped, false},
    {"Pages Skipped by Index", Measure::kPagesFiltered, false},
    {"Pages Streamed", Measure::kPagesStreamed, true},
    {"Pages Read in Place", Measure::kPagesInPlace, false},
    {"Pages Copied in Part", Measure::kPagesInPart, false},
    {"Pages Not Cached", Measure::kPagesNotCached, false},
    {"Pages Changed", Measure::kPagesChanged, false},
    {"Pages Lacking Columns", Measure::kPagesLackingColumns, false},
    {"Pages Too New for Snapshot", Measure::kPagesTooNew, false},
    {"Pages Kept", Measure::kPagesKept, false},
    {"Pages Too Recent to Keep", Measure::kPagesTooRecent, false},
    {"Values Detoasted", Measure::kValuesDetoasted, false},
    {"Heap Fetches", Measure::kHeapFetches, false},
    {"Fallbacks", Measure::kFallbacks, false},
    {"Setting Changes", Measure::kSettingChanges, false},
};

constexpr Line kTimes[] = {
    {"Queue Time", Measure::kQueueTime, true},
    {"Copy In Time", Measure::kCopyInTime, true},
    {"Kernel Time", Measure::kKernelTime, true},
    {"Copy Out Time", Measure::kCopyOutTime, true},
    {"Follower Wait Time", Measure::kFollowerWaitTime, true},
};

void explain_clauses(const char* label, List* clauses, PlanState* node, List* ancestors, ExplainState* output) {
    if (clauses == NIL) return;
    List* context = set_deparse_context_plan(output->deparse_cxt, node->plan, ancestors);
    ExplainPropertyText(
        label, deparse_expression(as<Node>(make_ands_explicit(clauses)), context, output->verbose, false), output);
}

void explain_list(const char* label, const List* expressions, PlanState* node, List* ancestors, ExplainState* output) {
    List* context = set_deparse_context_plan(output->deparse_cxt, node->plan, ancestors);
    List* texts = NIL;
    for (Node* expression : each(expressions))
        texts = lappend(texts, deparse_expression(expression, context, output->verbose, false));
    if (texts != NIL) ExplainPropertyList(label, texts, output);
}

// A leakproof clause may run before those that hide rows. How many pages or rows it ruled out would tell their values.
std::optional<uint64_t> public_count(const TableScan& scan, Measure measure) {
    const ScanStatistics& statistics = scan.statistics();
    switch (measure) {
    case Measure::kValuesDetoasted:
    case Measure::kPagesSkipped: return scan.plan().hides_rows ? std::nullopt : std::optional(statistics[measure]);
    case Measure::kPagesResident:
        return statistics[measure] + (scan.plan().hides_rows ? statistics[Measure::kPagesSkipped] : 0);
    case Measure::kRemovedByDevice:
    case Measure::kRemovedByHost:
    case Measure::kRechecked:
    case Measure::kHeapFetches: return scan.counts_are_secret() ? std::nullopt : std::optional(statistics[measure]);
    default: return statistics[measure];
    }
}

}  // namespace

void explain_devices(const ScanStatistics& statistics, ExplainState* output) {
    StringInfoData names;
    initStringInfo(&names);
    for (uint32_t id = 0; id < kMaxDevices; ++id) {
        if (!statistics.used_device(id)) continue;
        appendStringInfo(&names, "%s%u (%s)", names.len > 0 ? ", " : "", id, queue().devices[id].name.read().data());
    }
    ExplainPropertyText("Device", names.len > 0 ? names.data : "none", output);
}

void explain_scan(ScanNode& scan_node, List* ancestors, ExplainState* output) {
    TableScan& scan = *scan_node.scan;
    PlanState* node = &scan_node.state.ss.ps;
    if (const int planned = list_length(scan.plan().partitions); planned > 0) {
        const size_t left = scan_node.tables->all().size();
        ExplainPropertyUInteger("Partitions", nullptr, left, output);
        if (left != static_cast<size_t>(planned) || output->format != EXPLAIN_FORMAT_TEXT)
            ExplainPropertyUInteger("Partitions Removed", nullptr, planned - left, output);
    }
    if (scan_node.top_rows != nullptr)
        explain_list("Top Rows", lappend(NIL, scan_node.top_rows->key()), node, ancestors, output);
    List* device = NIL;
    List* host = NIL;
    List* reasons = NIL;
    for (const Qualifier::Clause& clause : scan.qualifier().clauses()) {
        List*& side = clause.refusal == nullptr ? device : host;
        side = lappend(side, clause.original);
        if (clause.refusal != nullptr) reasons = lappend(reasons, pstrdup(clause.refusal));
    }
    explain_clauses("Device Filter", device, node, ancestors, output);
    explain_clauses("Host Filter", host, node, ancestors, output);
    if (output->verbose && reasons != NIL) ExplainPropertyList("Host Filter Reasons", reasons, output);
    if (!output->analyze) return;

    const ScanStatistics& statistics = scan.statistics();
    explain_devices(statistics, output);
    if (scan.cache_bypass() != nullptr) ExplainPropertyText("Cache Bypassed", scan.cache_bypass(), output);
    if (scan.counts_are_secret()) {
        ExplainPropertyUInteger("Rows Removed by Filter", nullptr,
                                statistics[Measure::kRemovedByDevice] + statistics[Measure::kRemovedByHost], output);
    }
    for (const Line& line : kCounts) {
        const std::optional<uint64_t> count = public_count(scan, line.measure);
        if (count && (line.even_if_zero || *count != 0 || output->format != EXPLAIN_FORMAT_TEXT))
            ExplainPropertyUInteger(line.label, nullptr, *count, output);
    }
    if (!output->timing) return;
    for (const Line& line : kTimes) {
        ExplainPropertyFloat(line.label, "ms", static_cast<double>(statistics[line.measure]) / 1e6, 3, output);
    }
}

}  // namespace pg_gpu
