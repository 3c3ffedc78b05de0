// What a GpuScan does for the node above it: top rows for a Sort, and a key filter for a Hash Join.
// Either only drops rows that the node would have dropped, so the scan is right without it.
#pragma once

#include "src/compiler/finishing.h"
#include "src/executor/qualifier.h"

namespace pg_gpu {

class TopRows final : public Finisher {
public:
    // The expressions are the sort key, the LIMIT and the OFFSET.
    TopRows(Qualifier& qualifier, PlanState* node, const ScanPlan& plan, std::span<Node*> expressions);

    void compile(ClauseCompiler& compiler) override;
    [[nodiscard]] Node* key() const { return original_; }

private:
    PlanState* node_;
    Node* original_;
    SortKey key_;
    std::array<ExprState*, 2> bounds_;
};

class JoinFilter final : public Finisher {
public:
    JoinFilter(Qualifier& qualifier, const ScanPlan& plan, Node* column);

    // The scan's rows must reach the join as they are.
    void attach(HashJoinState* join, const List* scan_targets);

    void restart() override;
    void compile(ClauseCompiler& compiler) override;
    [[nodiscard]] Node* column() const { return column_; }

private:
    void read_keys();

    Node* column_;
    bool promotable_;
    HashJoinState* join_ = nullptr;
    Oid equality_ = InvalidOid;
    const Var* other_ = nullptr;  // among the hashed rows' columns
    TupleTableSlot* slot_ = nullptr;
    MemoryContext memory_;
    const JoinKeys* keys_ = nullptr;
    bool has_read_keys_ = false;  // even if they were of no use
};

}  // namespace pg_gpu
