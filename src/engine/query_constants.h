// The values of the parts of a query's expressions that are the same for every row.
//
// Each is evaluated when its step is compiled. One that raises an error stays unknown, so that only a row that needs
// it gives the query up.
#pragma once

#include "src/compiler/scan_constants.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class QueryConstants {
public:
    explicit QueryConstants(PlanState* node) : node_(node) {}

    // As extract_constants.
    Node* extract(const Node* expression);
    // Of an expression that reads no column.
    std::optional<NullableDatum> value_of(const Node* expression);
    [[nodiscard]] const Vector<ScanConstant>& all() const { return constants_; }
    [[nodiscard]] ParamListInfo parameters() const { return node_->state->es_param_list_info; }

private:
    PlanState* node_;
    Vector<ScanConstant> constants_;
};

}  // namespace pg_gpu
