// Which aggregates the device can take a part of, and what it needs of each row for them.
#pragma once

#include "kernels/group/groups.h"
#include "src/compiler/translator.h"

namespace pg_gpu {

// A column of a partial aggregate's row, and where in a group its value comes from.
struct PartialColumn {
    enum Form : uint8_t {
        kValue,  // the input itself: a key, or a minimum or maximum
        kRowCount,
        kCount,
        kIntegerSum,
        kIntegerAverage,
        kBigintState,
        kNumericState,
        kFloatSum,
        kFloatAverage,
    };

    Form form;
    uint32_t input;
};

struct AggregateInput {
    Node* expression;  // NULL where the aggregate's FILTER does not hold
    GroupInput::Kind kind;
    TypeLayout layout;
};

struct AggregateLayout {
    // `outputs` are grouping expressions and partial Aggrefs.
    explicit AggregateLayout(const List* outputs);

    // The table of the kAggregate instruction, but for its operands.
    [[nodiscard]] Grouping grouping() const;
    // `expressions` are the inputs', with their scan constants extracted.
    void translate(Translator& translator, std::span<Node* const> expressions) const;

    Vector<AggregateInput> inputs;  // keys first
    Vector<PartialColumn> columns;
    const char* refusal = nullptr;
};

}  // namespace pg_gpu
