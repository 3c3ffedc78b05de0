// A scan's clauses at run time: the program for the device, and PostgreSQL's own evaluation for the host.
//
// While a scan constant is unknown, the rows that need it are undecided. When rechecking one of them has made it known,
// the program is compiled again.
#pragma once

#include "src/compiler/clause_compiler.h"
#include "src/executor/constant_values.h"
#include "src/feed/scan_context.h"
#include "src/plan/scan_plan.h"

extern "C" {
#include "nodes/execnodes.h"
}

namespace pg_gpu {

class TopRows;

class Qualifier final : public DeviceWork {
public:
    struct Clause {
        Node* original;
        Node* compilable;  // with its scan constants extracted; null if the planner left it on the host
        ExprState* state;
        bool promotable;
        Memo* memo;           // if the device looks its answers up
        const char* refusal;  // why it is on the host, by the plan or for the values of its constants
    };

    enum class Verdict : uint8_t { kPassed, kFailedDeviceClause, kFailedHostClause };

    Qualifier(PlanState* node, std::span<Node*> clauses, const ScanPlan& plan);

    // An expression that both the device and the host may evaluate.
    struct Prepared {
        Node* compilable;
        ExprState* state;
    };

    // Both are for before the scan starts.
    Prepared prepare(const Node* expression);
    void end_with(TopRows* top_rows) { top_rows_ = top_rows; }

    // For a rescan, when parameters may have changed.
    void restart();
    // The same for when the constants no longer hold.
    void forget();
    // From now on the host evaluates every part of each clause for each row.
    void stop_keeping_constants();
    // Frees what a large program takes, once a scan has no more rows.
    void shrink();

    [[nodiscard]] ConstantValues& constants() { return constants_; }

    const Program& program() override;
    [[nodiscard]] bool is_provisional() const override;
    [[nodiscard]] bool needs_whole_rows() const override { return has_moved_clauses_; }
    [[nodiscard]] const ColumnSet& columns() const override { return columns_; }

    [[nodiscard]] std::span<const Clause> clauses() const { return clauses_; }

    // On the scan tuple: the host's clauses, and with `recheck` the device's too.
    Verdict evaluate(bool recheck);
    // Once there is a program: whether the key of its top rows has a constant that `evaluate` has yet to learn.
    [[nodiscard]] bool awaits_sort_key() const { return awaits_sort_key_; }
    // Whether a row that the device has passed must still be given to `evaluate`.
    [[nodiscard]] bool needs_passed_rows() const { return has_host_clauses_ || awaits_sort_key_; }

private:
    static void compile_placeholder(ParamListInfo list, Param* placeholder, ExprState* state, Datum* value,
                                    bool* is_null);
    NullableDatum constant(size_t index);
    void compile();

    PlanState* node_;
    ExprContext* context_;
    ParamListInfo placeholders_;
    TopRows* top_rows_ = nullptr;
    Vector<Clause> clauses_;
    ConstantValues constants_;
    ColumnSet columns_;
    MemoryContext refusal_memory_;
    MemoryContext program_memory_;
    const Program* program_ = nullptr;
    bool has_tried_constants_ = false;
    bool has_host_clauses_ = true;
    bool awaits_sort_key_ = false;  // which may have a constant that is not known until a row has passed
    bool has_moved_clauses_ = false;
};

}  // namespace pg_gpu
