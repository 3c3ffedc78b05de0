// What aggregates are made of: a pass over some rows, and the counts and sums that it accumulates.
#pragma once

#include "src/compiler/aggregate_calls.h"
#include "src/engine/group_cells.h"

namespace pg_gpu {

// Which rows a cell has.
enum class Coverage : uint8_t {
    kGroups,    // at least one
    kAllRows,   // there is one cell
    kSomeRows,  // perhaps none
    kFrames,    // those of a window's frame. The flow is then a whole table, with a cell for each row
};

class Pass {
public:
    Pass(Engine& query_engine, Flow& rows, Coverage own) : engine(query_engine), flow(rows), coverage(own) {}

    // Aggregates of the same argument get the same term, and so share their accumulators.
    const Term* term_of(const Node* argument);
    // The scale that a numeric's values most likely have. A wrong guess costs a second pass.
    int likely_scale(const Node* argument);
    [[nodiscard]] Flow rows_where(const Node* filter) const;

    size_t ask(const Accumulated& wanted);
    // For a pass that follows another, and has its cells.
    void fill(const Cells& earlier);
    [[nodiscard]] const Term* read(size_t index, Primitive reader, const Shape& shape) const {
        return table_term(reader, {cells.cell}, shape, cells.accumulators->column(index));
    }

    Engine& engine;
    Flow& flow;
    const Coverage coverage;
    const Term* const every_row = integer_term(1);
    Vector<Accumulated> values;
    Cells cells;  // once it is filled

    // Each group's values in order, for the percentiles that share them.
    struct SortedValues {
        const Term* value;
        Oid order;
        StoredRows stored;  // the cell and the value
    };
    Vector<SortedValues> sorted;

private:
    Vector<std::pair<const Node*, const Term*>> arguments_;
};

class Aggregate {
public:
    // After its pass has been filled.
    virtual const Term* result() = 0;

protected:
    ~Aggregate() = default;
};

// Of the values that are not NULL.
class Count {
public:
    Count(Pass& pass, const Term* value)
        : pass_(&pass),
          index_(pass.ask({Accumulator::kCount, value->shape.is_always_present() ? pass.every_row : value})) {}

    [[nodiscard]] const Term* total() const {
        return pass_->read(index_, op<read_accumulator>, Shape::integers(0, pass_->flow.rows));
    }

private:
    const Pass* pass_;
    size_t index_;
};

// Of integers, numerics or floats. It is NULL if there are none.
class Sum {
public:
    Sum(Pass& pass, const Term* value, Oid type, int likely_scale);

    [[nodiscard]] const Term* total(Oid result_type) const;

private:
    const Pass* pass_;
    const Term* value_;
    Accumulator::Kind kind_ = Accumulator::kSum;
    uint8_t scale_ = 0;  // of a kSum
    size_t index_;
    std::optional<Count> count_;
};

const Term* decimal_term(const Term* units, uint8_t scale);
const Term* float_mean(const Term* sum, const Term* count);

// Which of an aggregate's arguments a part of its DISTINCT or ORDER BY means.
size_t argument_index(const Aggref* call, const SortGroupClause* clause);

}  // namespace pg_gpu
