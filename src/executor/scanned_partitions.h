// The tables of a GpuScan: its own, or those partitions of it that pruning leaves, as it would for an Append.
#pragma once

#include "src/cache/scan_map.h"
#include "src/feed/scanned_table.h"
#include "src/plan/scan_plan.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class ScannedPartitions {
public:
    // Unless it `can_prune`, the values of parameters are not known.
    ScannedPartitions(ScanState& node, const ScanPlan& plan, bool can_prune);

    // Those that any scan may read, in order.
    [[nodiscard]] std::span<const ScannedTable> all() const { return tables_; }
    // Those that a scan which starts now reads.
    [[nodiscard]] Vector<ScannedTable> for_next_scan() const;
    // Those of a map, with their first blocks.
    [[nodiscard]] Vector<ScannedTable> of(const ScanMap& map) const;

    void close();

private:
    [[nodiscard]] NullableDatum value_of(const Node* expression) const;

    ScanState& node_;
    const ScanPlan& plan_;
    Vector<ScannedTable> tables_;
};

}  // namespace pg_gpu
