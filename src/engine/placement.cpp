#include "src/engine/placement.h"

#include "src/cache/eligibility.h"
#include "src/runtime/admission.h"
#include "src/runtime/shared_state.h"

extern "C" {
#include "access/table.h"
}

namespace pg_gpu {
namespace {

using PagesOnDevices = std::array<double, kMaxDevices>;

void add_resident_pages(Oid table, PagesOnDevices& pages) {
    Relation relation = table_open(table, AccessShareLock);
    const FileKey file = file_of(relation);
    table_close(relation, NoLock);
    const DirectoryLock lock(LW_SHARED);
    if (const CachedTable* cached = directory().find(file))
        cached->segments.for_each([&](const CachedSegment& segment) { pages[segment.device] += segment.live_count; });
}

double expected_bytes(const QueryNode& node, bool is_limited) {
    constexpr double kIndexBytes = 32;  // for each row that is hashed or sorted
    check_stack_depth();
    const auto stored = [](const QueryNode& rows) {
        return rows.rows * (kIndexBytes + static_cast<double>(sizeof(int64_t) * rows.outputs.size()));
    };
    const QueryNode::Work& work = node.work;
    double bytes = 0;
    if (std::holds_alternative<QueryNode::Join>(work))
        bytes = std::min(stored(*node.inputs[0]), stored(*node.inputs[1]));
    if (std::holds_alternative<QueryNode::Group>(work) || std::holds_alternative<QueryNode::Window>(work) ||
        (std::holds_alternative<QueryNode::Sort>(work) && !is_limited))
        bytes = stored(node);
    for (const QueryNode* input : node.inputs)
        bytes += expected_bytes(*input, std::holds_alternative<QueryNode::Limit>(work));
    return bytes;
}

}  // namespace

std::optional<uint32_t> usual_device() {
    std::optional<uint32_t> chosen;
    for (uint32_t id = 0; id < devices().size(); ++id) {
        if (!devices()[id].is_ready()) continue;
        if (devices()[id].kind == DeviceKind::kCuda) return id;
        if (!chosen) chosen = id;
    }
    return chosen;
}

std::optional<uint32_t> device_for(const QueryPlan& plan) {
    // Streaming a page takes as long as sharing the device with this many queries that have it resident.
    constexpr double kQueriesForStreaming = 64;
    const std::optional<uint32_t> usual = usual_device();
    if (!usual || devices().size() == 1) return usual;
    PagesOnDevices pages{};
    plan.any_node([&](const QueryNode& node) {
        if (const auto* scan = std::get_if<QueryNode::Scan>(&node.work)) {
            for (const QueryNode::Table& table : scan->tables) add_resident_pages(table.relation, pages);
        }
        return false;
    });
    const double all_pages = std::max(std::reduce(pages.begin(), pages.end()), 1.0);
    // Between devices that are alike in that, the one whose cache is emptier.
    const auto burden = [&](uint32_t id) {
        const Admissions load = admissions_on(id);
        const double absent = 1 - pages[id] / all_pages;
        return std::pair(absent * kQueriesForStreaming + static_cast<double>(load.running + load.waiting),
                         devices()[id].own().cache_bytes.load());
    };
    uint32_t best = *usual;
    for (uint32_t id = best + 1; id < devices().size(); ++id) {
        if (devices()[id].is_ready() && devices()[id].kind == devices()[best].kind && burden(id) < burden(best))
            best = id;
    }
    return best;
}

uint64_t expected_bytes(const QueryPlan& plan) {
    constexpr double kMost = 1e15;
    double bytes = expected_bytes(*plan.root, false);
    for (const QueryNode* tree : plan.shared_trees) bytes += expected_bytes(*tree, false);
    return static_cast<uint64_t>(std::min(bytes, kMost));
}

}  // namespace pg_gpu
