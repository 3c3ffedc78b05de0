// The pages that a BRIN index does not rule out. The index is read when they are first asked for.
#pragma once

#include "src/cache/survey.h"
#include "src/executor/constant_values.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class IndexFilter final : public PageFilter {
public:
    // `index` is the scan's Bitmap Index Scan.
    IndexFilter(PlanState* scan, PlanState* index);

    std::span<const ScanMap::Run> candidates() override;

    // Of the keys by which the index was read.
    [[nodiscard]] ConstantValues& keys() { return keys_; }

private:
    PlanState* index_;
    ConstantValues keys_;
    RunList pages_;
    bool was_read_ = false;
};

}  // namespace pg_gpu
