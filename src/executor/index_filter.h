// The pages that a BRIN index does not rule out. The index is read when they are first asked for.
#pragma once

#include "src/cache/survey.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class IndexFilter final : public PageFilter {
public:
    // Of a Bitmap Index Scan.
    explicit IndexFilter(PlanState* index) : index_(index) {}

    std::span<const ScanMap::Run> candidates() override;

private:
    PlanState* index_;
    RunList pages_;
    bool was_read_ = false;
};

}  // namespace pg_gpu
