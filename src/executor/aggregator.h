// Makes the rows of a GpuAggregate: one for each group that a chunk gave, and one for each row that the device left
// to the host. Sums of numerics may follow in rows of their own. PostgreSQL's Aggregate node above merges them all.
#pragma once

#include "src/executor/qualifier.h"
#include "src/executor/sum_folder.h"

extern "C" {
#include "utils/tuplestore.h"
}

namespace pg_gpu {

class Aggregator final : public Finisher, public GroupSink {
public:
    Aggregator(Qualifier& qualifier, PlanState* node, const List* outputs, double expected_groups);

    // How many one chunk can return.
    static uint32_t most_groups(const AggregateLayout& layout);

    void restart() override;
    void compile(ClauseCompiler& compiler) override;
    GroupSink* group_sink() override { return this; }

    [[nodiscard]] Room room(uint64_t max_rows) const override;
    bool grow() override;
    uint64_t take(const GroupTotals& result) override;

    // Each fills the slot's first columns, allocating in the current memory context.
    void store_row(TupleTableSlot* table_row, TupleTableSlot* slot);
    bool store_next_group(TupleTableSlot* slot);  // once the scan has ended

    // Whether two of the groups so far may have keys of the same bytes.
    [[nodiscard]] bool may_repeat_keys() const { return may_repeat_keys_; }

    void end();

private:
    template <class Source>
    void gather(const Source& source, bool folds);
    void store(TupleTableSlot* slot) const;
    bool gather_next_group();
    void compare_tags(const DeviceGroup& group);

    PlanState* node_;
    AggregateLayout layout_;
    Grouping grouping_;
    Vector<Node*> compilable_;
    Vector<ExprState*> states_;
    uint32_t capacity_;
    size_t group_bytes_;  // in a result, about
    std::array<std::optional<uint8_t>, kMaxGroupInputs> last_tags_{};
    bool may_repeat_keys_ = false;
    uint64_t results_ = 0;        // that had groups
    Vector<Subtotal> subtotals_;  // of the row that is being made
    SumFolder* folder_;

    // Groups wait in pieces of results, on disk beyond work_mem.
    Tuplestorestate* spool_ = nullptr;
    TupleTableSlot* spool_slot_;
    Vector<uint64_t> piece_;
    size_t piece_offset_ = 0;
};

}  // namespace pg_gpu
