// Turns expression trees, whose scan constants have been extracted, into instructions.
//
// The planner and the executor use the same translator. The planner knows no scan constant, so the executor may
// still refuse a clause for a constant's value.
#pragma once

#include "src/compiler/allow_list.h"
#include "src/compiler/column_set.h"
#include "src/compiler/scan_constants.h"

namespace pg_gpu {

// An argument of a call: an expression that is translated when it is asked for, or a value that already was.
struct Argument {
    const Node* expression = nullptr;
    Operand operand{};
};

struct Call {
    std::span<const Argument> arguments;
    Oid collation;
};

class Translator {
public:
    static constexpr int kMaxDepth = 100;

    enum Phase : uint8_t { kPlanning, kExecuting };

    Translator(ProgramBuilder& builder, ColumnSet& columns, const Vector<ScanConstant>& constants, Phase phase)
        : builder_(builder), columns_(columns), constants_(constants), phase_(phase) {}

    Operand translate(const Node* node);
    Operand translate(const Expr* node) { return translate(as<Node>(node)); }
    Operand translate(const Argument& argument) {
        return argument.expression != nullptr ? translate(argument.expression) : argument.operand;
    }

    // The rest is for the translators of particular forms.
    [[nodiscard]] ProgramBuilder& builder() const { return builder_; }
    // The planner's program never runs, so work that cannot lead to a refusal is skipped.
    [[nodiscard]] bool is_planning() const { return phase_ == kPlanning; }
    Operand refuse(const char* reason) { return builder_.refuse(reason); }

    Operand apply(const Step& step, std::span<const Operand> operands);
    Operand apply(const Step& step, Operand operand) { return apply(step, {&operand, 1}); }
    Operand call_operator(Oid operator_oid, const Call& call);
    Operand compare(const Comparison& comparison, Operand left, Operand right, Oid collation);

    std::optional<uint32_t> column_of(const Var* column);
    [[nodiscard]] const ColumnSet& columns() const { return columns_; }

    // Null unless the expression is the same for every row. It may not be known yet.
    [[nodiscard]] const ScanConstant* constant_of(const Node* node) const;
    static Operand literal(NullableDatum datum, const TypeLayout& layout);

    // Each refuses unless the collation allows what it names.
    void require_bytewise_equality(Oid collation);
    void require_bytewise_order(Oid collation);
    Encoding require_simple_encoding();

private:
    Operand translate_node(const Node* node);
    Operand translate_column(const Var* column);
    Operand translate_logic(const BoolExpr* logic);
    Operand translate_null_test(const NullTest* test);
    Operand translate_case(const CaseExpr* choice);
    Operand translate_operator(const OpExpr* call);
    Operand translate_function(const FuncExpr* call);
    Operand follow(const Recipe& recipe, const Call& call);
    Operand fold(Operator operation, const List* operands);

    ProgramBuilder& builder_;
    ColumnSet& columns_;
    const Vector<ScanConstant>& constants_;
    Phase phase_;
    const Operand* case_subject_ = nullptr;
    int depth_ = 0;
};

}  // namespace pg_gpu
