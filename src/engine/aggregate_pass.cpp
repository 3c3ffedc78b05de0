#include "src/engine/aggregate_pass.h"

#include "src/compiler/term_forms.h"
#include "src/node_walk.h"

extern "C" {
#include "utils/fmgroids.h"
}

namespace pg_gpu {

const Term* Pass::term_of(const Node* argument) {
    for (const auto& [other, term] : arguments_) {
        if (equal(other, argument)) return term;
    }
    return arguments_.emplace_back(argument, engine.term_of(argument, flow)).second;
}

int Pass::likely_scale(const Node* argument) {
    if (exprType(argument) != NUMERICOID) return 0;
    if (IsA(argument, Var) || IsA(argument, Const)) {
        const Bounds tags = engine.term_of(argument, flow)->shape.tag;
        return tags.least <= kMaxScale ? static_cast<int>(tags.least) : 0;
    }
    const bool is_product = IsA(argument, OpExpr) && as<OpExpr>(argument)->opfuncid == F_NUMERIC_MUL;
    const bool is_sum = IsA(argument, OpExpr) && (as<OpExpr>(argument)->opfuncid == F_NUMERIC_ADD ||
                                                  as<OpExpr>(argument)->opfuncid == F_NUMERIC_SUB);
    int scale = 0;
    const auto include = [&](const Node* part) {
        const int own = likely_scale(part);
        scale = is_product ? scale + own : std::max(scale, own);
    };
    if (is_product || is_sum) std::ranges::for_each(each(as<OpExpr>(argument)->args), include);
    if (IsA(argument, CoalesceExpr)) std::ranges::for_each(each(as<CoalesceExpr>(argument)->args), include);
    if (IsA(argument, CaseExpr)) {
        for (const CaseWhen* branch : each<CaseWhen>(as<CaseExpr>(argument)->args)) include(as<Node>(branch->result));
        include(as<Node>(as<CaseExpr>(argument)->defresult));
    }
    return std::min(scale, kMaxScale);
}

Flow Pass::rows_where(const Node* filter) const {
    Flow rows = flow;
    if (filter != nullptr) rows.add_clause(engine.term_of(filter, flow));
    return rows;
}

size_t Pass::ask(const Accumulated& wanted) {
    const auto found = std::ranges::find_if(
        values, [&](const Accumulated& other) { return other.kind == wanted.kind && other.value == wanted.value; });
    if (found != values.end()) return found - values.begin();
    values.push_back(wanted);
    return values.size() - 1;
}

void Pass::fill(const Cells& earlier) {
    cells = {earlier.cell, earlier.cell_count,
             make<Accumulators>(engine, flow, earlier.cell, earlier.cell_count, values)};
}

Sum::Sum(Pass& pass, const Term* value, Oid type, int likely_scale) : pass_(&pass), value_(value) {
    const std::optional<uint8_t> scale = type == NUMERICOID ? plain_scale(*value) : 0;
    if (type == FLOAT4OID || type == FLOAT8OID) {
        index_ = pass.ask({kind_ = Accumulator::kFloatSum, value});
    } else if (scale && uint128_t{value->shape.low.magnitude()} * pass.flow.rows <= INT64_MAX) {
        scale_ = *scale;
        index_ = pass.ask({kind_, value});
        if (!value->shape.is_always_present() || pass.coverage != Coverage::kGroups) count_.emplace(pass, value);
    } else {
        const Term* number = type == NUMERICOID ? value : operation_term(op<with_scale>, {value}, Shape::any());
        index_ = pass.ask({kind_ = Accumulator::kDecimalSum, number, static_cast<uint8_t>(likely_scale)});
    }
}

const Term* Sum::total(Oid result_type) const {
    if (kind_ == Accumulator::kDecimalSum) return pass_->read(index_, op<read_decimal_sum>, Shape::any());
    if (kind_ == Accumulator::kFloatSum)
        return pass_->read(index_, result_type == FLOAT4OID ? op<read_float_sum<float>> : op<read_float_sum<double>>,
                           Shape::any_integer());
    const Bounds each = value_->shape.low.with({0, 0});
    const int64_t rows = pass_->flow.rows;
    const Term* sum = pass_->read(index_, op<read_accumulator>, Shape::integers(each.least * rows, each.most * rows));
    if (result_type == NUMERICOID) sum = decimal_term(sum, scale_);
    return count_ ? only_if(count_->total(), sum) : sum;
}

const Term* decimal_term(const Term* units, uint8_t scale) {
    return operation_term(op<with_scale>, {units}, {units->shape.low, {0, 0}, {scale, scale}}, scale);
}

// PostgreSQL starts from zero, so the average of minus zeros has no sign.
const Term* float_mean(const Term* sum, const Term* count) {
    const Term* total = operation_term(op<add_floats<double>>, {sum, literal_term(pack(0.0))}, Shape::any_integer());
    return operation_term(op<divide_floats<double>>, {total, as_float(count)}, Shape::any_integer());
}

size_t argument_index(const Aggref* call, const SortGroupClause* clause) {
    const std::span<TargetEntry*> arguments = each<TargetEntry>(call->args);
    return std::ranges::find(arguments, clause->tleSortGroupRef, &TargetEntry::ressortgroupref) - arguments.begin();
}

}  // namespace pg_gpu
