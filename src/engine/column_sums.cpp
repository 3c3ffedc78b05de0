#include "src/engine/column_sums.h"

#include "src/compiler/plain_decimals.h"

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

std::optional<ColumnFactor> factor_of(const Term* term, int64_t offset, int64_t times) {
    if (const std::optional<uint32_t> column = column_of(term)) return ColumnFactor{offset, times, *column, false};
    const auto* size = std::get_if<Term::SourceSize>(&term->how);
    if (size == nullptr || !size->is_plane || !term->shape.is_always_present()) return std::nullopt;
    return ColumnFactor{offset, times, size->index, true};
}

template <class T>
const T& table_of(const Term* term) {
    return *at_offset<T>(std::get<Term::Operation>(term->how).table.data(), 0);
}

// Of `a + sign * b`, where one is a literal and the other a column.
bool multiply_by_sum(ColumnProduct& product, const Term* a, int64_t sign, const Term* b) {
    const std::optional<int64_t> offset = literal_of(a) ? literal_of(a) : literal_of(b);
    if (!offset || product.factor_count == ColumnProduct::kMostFactors) return false;
    const std::optional<ColumnFactor> factor =
        literal_of(a) ? factor_of(b, *offset, sign) : factor_of(a, sign * *offset, 1);
    if (factor) product.factors[product.factor_count++] = *factor;
    return factor.has_value();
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
    if (term->applies(op<bitwise_not>)) return multiply_by_sum(product, integer_term(-1), -1, inputs[0]);
    if (term->applies(op<add_plain>) || term->applies(op<subtract_plain>))
        return multiply_by_sum(product, inputs[0], term->applies(op<add_plain>) ? 1 : -1, inputs[1]);
    return multiply_by_sum(product, integer_term(0), 1, term->applies(op<with_scale>) ? inputs[0] : term);
}

bool is_position(const Term* term) {
    const auto* directive = std::get_if<Term::Directive>(&term->how);
    return directive != nullptr && directive->opcode == kPosition;
}

bool add_product(ColumnSums& sums, const Term* value, ColumnProduct::Use use, uint32_t word, uint64_t bias = 0) {
    if (sums.product_count == ColumnSums::kMostProducts) return false;
    ColumnProduct& product = sums.products[sums.product_count++] = {1, bias, {}, 0, word, use};
    return multiply(product, value);
}

// All of its values must have the accumulator's scale, and fit 64 bits.
bool add_decimal_sum(ColumnSums& sums, const Term* value, const Accumulator& accumulator) {
    const bool is_integer = value->applies(op<with_scale>) && std::get<Term::Operation>(value->how).immediate == 0;
    if ((is_integer ? 0 : plain_scale(*value)) != std::optional<uint8_t>(accumulator.base)) return false;
    return add_product(sums, integer_term(int64_t{1} << accumulator.base), ColumnProduct::kRaise, accumulator.word) &&
           add_product(sums, value, ColumnProduct::kAddLowerHalf, accumulator.word + 1) &&
           add_product(sums, value, ColumnProduct::kAddUpperHalf, accumulator.word + 2);
}

bool add_products(ColumnSums& sums, const Term* value, const Accumulator& accumulator) {
    const auto add = [&](const Term* term, ColumnProduct::Use use) {
        return add_product(sums, term, use, accumulator.word, accumulator.bias());
    };
    switch (accumulator.kind) {
    case Accumulator::kFirst: return is_position(value) && add(integer_term(1), ColumnProduct::kRaiseToPosition);
    case Accumulator::kCount: return literal_of(value) && add(integer_term(1), ColumnProduct::kAdd);
    case Accumulator::kSum: return add(value, ColumnProduct::kAdd);
    case Accumulator::kLeast:
    case Accumulator::kGreatest: return add(value, ColumnProduct::kRaise);
    case Accumulator::kDecimalSum: return add_decimal_sum(sums, value, accumulator);
    default: return false;
    }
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
    if (cell->applies(op<recall_number>) && is_position(cell->inputs[0])) {
        sums.stored_cells = table_of<Plane>(cell);
        return true;
    }
    if (cell->applies(op<group_cell>)) {
        sums.hash = table_of<GroupHash>(cell);
        return add_digits(sums, cell->inputs[0]);
    }
    const std::optional<int64_t> least =
        cell->applies(op<subtract_integers<int64_t>>) ? literal_of(cell->inputs[1]) : std::nullopt;
    return least ? add_digits(sums, cell->inputs[0], *least) : add_digits(sums, cell);
}

}  // namespace

ColumnSums* as_column_sums(const QueryDevice& device, const Flow& flow, const Term* cell,
                           std::span<const Accumulated> values, std::span<const Accumulator> accumulators) {
    // It spends as long on a row that is not selected, which only a card can afford.
    const bool is_dense = flow.is_counted && 4 * uint64_t{flow.rows} >= uint64_t{flow.tiles.count - 1} * kTileRows;
    if (device.is_host() && flow.selected != nullptr && !is_dense) return nullptr;
    auto* sums = make<ColumnSums>();
    if (!describe_cell(*sums, cell)) return nullptr;
    for (size_t i = 0; i < values.size(); ++i) {
        if (!add_products(*sums, values[i].value, accumulators[i])) return nullptr;
    }
    return sums;
}

void add_column_sums(QueryDevice& device, const Flow& flow, ColumnSums& sums, const GroupCells& cells,
                     const uint64_t* is_in_vain) {
    // A lane's totals take at most so many words of shared memory, which every card has room for.
    constexpr uint32_t kMostTotals = 48;
    constexpr uint32_t kMostSlots = 8;
    constexpr uint32_t kManyCells = 1024;
    sums.cells = cells;
    sums.is_in_vain = is_in_vain;
    // Among many groups, a slot pays only for one that has much of the table.
    sums.slots = std::min({cells.count, kMostTotals / sums.product_count, cells.count > kManyCells ? 4 : kMostSlots});
    const uint32_t slices = flow.tiles.count < device.workers() ? SumColumnsTask::kMostSlices : 1;
    if (flow.rows > 0)
        device.launch(SumColumnsTask{flow.tiles, flow.selected, device.upload(&sums, 1), slices},
                      size_t{flow.tiles.count} * slices, sums.shared_bytes(device.is_host() ? 1 : 32));
}

}  // namespace pg_gpu
