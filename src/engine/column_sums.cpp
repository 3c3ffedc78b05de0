#include "src/engine/column_sums.h"

namespace pg_gpu {
namespace {

std::optional<int64_t> literal_of(const Term* term) {
    const auto* literal = std::get_if<Term::Literal>(&term->how);
    if (literal == nullptr || !literal->operand.constant.value.is_present()) return std::nullopt;
    return literal->operand.constant.value.low;
}

std::optional<uint32_t> column_of(const Term* term) {
    const auto* column = std::get_if<Term::SourceColumn>(&term->how);
    if (column == nullptr || !term->shape.is_always_present()) return std::nullopt;
    return column->index;
}

template <class T>
const T& table_of(const Term* term) {
    return *at_offset<T>(std::get<Term::Operation>(term->how).table.data(), 0);
}

// Of `a + sign * b`, where one is a literal and the other a column.
bool multiply_by_sum(ColumnProduct& product, const Term* a, int64_t sign, const Term* b) {
    const std::optional<int64_t> offset = literal_of(a) ? literal_of(a) : literal_of(b);
    const std::optional<uint32_t> column = literal_of(a) ? column_of(b) : column_of(a);
    if (!offset || !column || product.factor_count == ColumnProduct::kMostFactors) return false;
    product.factors[product.factor_count++] =
        literal_of(a) ? ColumnFactor{*offset, sign, *column} : ColumnFactor{sign * *offset, 1, *column};
    return true;
}

bool multiply(ColumnProduct& product, const Term* term) {
    const Terms& inputs = term->inputs;
    if (const std::optional<int64_t> literal = literal_of(term)) {
        product.constant *= *literal;
        return true;
    }
    if (term->applies(op<multiply_plain>)) return multiply(product, inputs[0]) && multiply(product, inputs[1]);
    if (term->applies(op<multiply_plain_by_sum<1>>) || term->applies(op<multiply_plain_by_sum<-1>>))
        return multiply(product, inputs[0]) &&
               multiply_by_sum(product, inputs[1], term->applies(op<multiply_plain_by_sum<1>>) ? 1 : -1, inputs[2]);
    if (term->applies(op<add_plain>) || term->applies(op<subtract_plain>))
        return multiply_by_sum(product, inputs[0], term->applies(op<add_plain>) ? 1 : -1, inputs[1]);
    return multiply_by_sum(product, integer_term(0), 1, term->applies(op<with_scale>) ? inputs[0] : term);
}

bool describe(ColumnProduct& product, const Accumulated& value) {
    const auto* directive = std::get_if<Term::Directive>(&value.value->how);
    product.constant = 1;
    product.is_first_position = value.kind == Accumulator::kFirst;
    if (value.kind == Accumulator::kFirst) return directive != nullptr && directive->opcode == kPosition;
    if (value.kind == Accumulator::kCount) return literal_of(value.value).has_value();
    return value.kind == Accumulator::kSum && multiply(product, value.value);
}

bool add_digit(ColumnSums& sums, const Term* key, bool is_short_string, int64_t first, uint64_t values) {
    const std::optional<uint32_t> column = column_of(key);
    if (!column || sums.digit_count == ColumnSums::kMostDigits) return false;
    sums.digits[sums.digit_count++] = {first, values, *column, is_short_string};
    return true;
}

// Of the code less `least`.
bool add_digits(ColumnSums& sums, const Term* code, int64_t least = 0) {
    const bool is_short = code->applies(op<append_short_key>);
    if (is_short || code->applies(op<append_key>)) {
        const auto& range = table_of<KeyRange>(code);
        return add_digits(sums, code->inputs[0]) &&
               add_digit(sums, code->inputs[1], is_short, range.first + least, range.values());
    }
    if (code->applies(op<short_bytes_code>)) return add_digit(sums, code->inputs[0], true, least, 0);
    return literal_of(code) == least || add_digit(sums, code, false, least, 0);
}

bool describe_cell(ColumnSums& sums, const Term* cell) {
    if (cell->applies(op<group_cell>)) {
        sums.hash = table_of<GroupHash>(cell);
        return add_digits(sums, cell->inputs[0]);
    }
    const std::optional<int64_t> least =
        cell->applies(op<subtract_integers<int64_t>>) ? literal_of(cell->inputs[1]) : std::nullopt;
    return least ? add_digits(sums, cell->inputs[0], *least) : add_digits(sums, cell);
}

}  // namespace

bool sum_columns_directly(QueryDevice& device, const Flow& flow, const Term* cell, std::span<const Accumulated> values,
                          const GroupCells& cells) {
    // A lane's totals take at most so many words of shared memory, which every card has room for.
    constexpr uint32_t kMostTotals = 48;
    constexpr uint32_t kMostSlots = 8;
    constexpr uint32_t kManyCells = 1024;
    // It spends as long on a row that is not selected, which only a card can afford.
    const bool is_dense = flow.is_counted && 4 * uint64_t{flow.rows} >= uint64_t{flow.tiles.count - 1} * kTileRows;
    if (device.is_host() && flow.selected != nullptr && !is_dense) return false;
    auto* sums = make<ColumnSums>();
    if (values.size() > ColumnSums::kMostWords || !describe_cell(*sums, cell)) return false;
    for (size_t i = 0; i < values.size(); ++i) {
        if (!describe(sums->products[i], values[i])) return false;
    }
    sums->cells = cells;
    // Among many groups, a slot pays only for one that has much of the table.
    sums->slots = std::min({cells.count, kMostTotals / cells.cell_words, cells.count > kManyCells ? 4 : kMostSlots});
    const uint32_t slices = flow.tiles.count < device.workers() ? SumColumnsTask::kMostSlices : 1;
    if (flow.rows > 0)
        device.launch(SumColumnsTask{flow.tiles, flow.selected, device.upload(sums, 1), slices},
                      size_t{flow.tiles.count} * slices, sums->shared_bytes(device.is_host() ? 1 : 32));
    return true;
}

}  // namespace pg_gpu
