#include "src/engine/extremes.h"

#include "src/compiler/term_forms.h"
#include "src/engine/assembled_aggregates.h"
#include "src/engine/host_ranks.h"
#include "src/engine/keys.h"
#include "src/engine/sorting.h"
#include "src/node_forms.h"

namespace pg_gpu {
namespace {

// Of values that an accumulator can hold.
class Smallest final : public Aggregate {
public:
    Smallest(Pass& pass, const OrderTerm& order, Oid type)
        : pass_(pass), order_(order), type_(type), index_(pass.ask({Accumulator::kLeast, order.rank()})) {
        if (!order.key.term->shape.is_always_present() || pass.coverage != Coverage::kGroups)
            count_.emplace(pass, order.key.term);
    }

    const Term* result() override {
        const Term* value = order_.key.term;
        const Shape shape{value->shape.low, {0, 0}, {0, 0}};
        const Term* best = pass_.read(index_, op<read_accumulator>, shape);
        if (order_.is_descending) best = operation_term(op<bitwise_not>, {best}, shape);
        if (type_ == NUMERICOID) best = decimal_term(best, plain_scale(*value).value_or(0));
        return count_ ? only_if(count_->total(), best) : best;
    }

private:
    Pass& pass_;
    OrderTerm order_;
    Oid type_;
    size_t index_;
    std::optional<Count> count_;
};

// Only the rows that have their group's best rank are compared in full.
class Picked final : public Aggregate {
public:
    Picked(Pass& pass, const Term* value, const OrderTerm& order)
        : pass_(pass),
          value_(value),
          order_(order),
          rank_(order.rank()),
          index_(pass.ask({Accumulator::kLeast, rank_})) {}

    const Term* result() override {
        QueryDevice& device = pass_.engine.device;
        const Cells& cells = pass_.cells;
        Flow rivals = pass_.flow;
        rivals.add_clause(compared(rank_, kEqual, pass_.read(index_, op<read_accumulator>, Shape::any_integer())));
        const StoredRows stored = pass_.engine.store(rivals, {value_, order_.key.term, cells.cell});
        const OrderedColumn last_is_best{stored.columns[1], order_.key.form, !order_.is_descending, true};
        StoredRows picked{cells.cell_count, {}, {}};
        auto* rows = device.allocate_zeros<uint32_t>(cells.cell_count);
        picked.add_numbers(rows, stored.rows);
        device.launch_on_rows(
            PickRowsTask{{device.upload(&last_is_best, 1), 1}, stored.columns[2].low, stored.rows, rows}, stored.rows);
        const Term* row = picked.gather(0, cells.cell);
        return stored.gather(0, only_if(row, up_to(plus(row, -1), stored.rows)));
    }

private:
    Pass& pass_;
    const Term* value_;
    OrderTerm order_;
    const Term* rank_;
    size_t index_;
};

// Frames overlap, so all values are sorted once, and a frame's best is the least of their places.
class FirstInOrder final : public Aggregate {
public:
    FirstInOrder(Pass& pass, const Term* value, const OrderTerm& order)
        : sorted_(sort_terms(pass.engine, pass.flow, {value}, {&order, 1})),
          best_(pass, places(pass, value), INT8OID) {}

    const Term* result() override { return sorted_.stored.gather(0, sorted_.row_at(best_.result())); }

private:
    OrderTerm places(Pass& pass, const Term* value) {
        const Engine::Piece piece{&sorted_.flow, {sorted_.flow.position()}, sorted_.row};
        const StoredRows stored = pass.engine.store({&piece, 1}, pass.flow.rows);
        return rising(only_if(is_present_term(value), stored.gather(0, pass.flow.position())));
    }

    SortedRows sorted_;
    Smallest best_;
};

// The host sees each group's distinct values once, where ranking them would sort those of all groups.
class ComparedOnHost final : public Aggregate {
public:
    ComparedOnHost(Pass& pass, AggregateCall call, KeyTerm value)
        : pass_(pass), call_(std::move(call)), value_(value) {}

    const Term* result() override {
        Flow rows = pass_.flow;
        Groups values(pass_.engine, rows, {value_, {pass_.cells.cell, KeyForm::kInteger}}, rows.rows);
        drop_by_outlines(values.firsts);
        Pass own(pass_.engine, values.firsts, Coverage::kSomeRows);
        own.cells = pass_.cells;
        return plan_assembled(own, call_)->result();
    }

private:
    // Of the values that have outlines, only those with their group's best one are left.
    void drop_by_outlines(Flow& values) const {
        Node* argument = call_.arguments[0];
        const std::optional<OrderTerm> outline =
            stored_outlines(pass_.engine, values, pass_.term_of(argument),
                            {with_collation(argument, call_.source->inputcollid), call_.order, false});
        if (!outline) return;
        Pass own(pass_.engine, values, Coverage::kSomeRows);
        Picked best(own, outline->key.term, *outline);
        own.fill(pass_.cells);
        values.add_clause(or_else(test_term(op<compare_bytes>, {outline->key.term, best.result()}, kEqual),
                                  literal_term(boolean(true))));
    }

    Pass& pass_;
    AggregateCall call_;
    KeyTerm value_;
};

bool are_too_many_to_rank(Pass& pass, KeyTerm value) {
    constexpr uint32_t kFew = 4096;
    pass.engine.settle(pass.flow);
    if (pass.coverage == Coverage::kAllRows || pass.flow.rows <= kFew) return false;
    Groups values(pass.engine, pass.flow, {value}, Groups::kUnknown);
    pass.engine.settle(values.firsts);
    return uint64_t{values.firsts.rows} * std::bit_width(values.firsts.rows) > pass.flow.rows;
}

}  // namespace

Aggregate* plan_extreme(Pass& pass, const AggregateCall& call) {
    Node* argument = call.arguments[0];
    const Oid type = getBaseType(exprType(argument));
    const Term* value = pass.term_of(argument);
    const bool is_known = why_not_order_key(call.order, call.source->inputcollid) == nullptr;
    if (!is_known && pass.coverage != Coverage::kFrames && are_too_many_to_rank(pass, identity_key(value, type)))
        return make<ComparedOnHost>(pass, call, identity_key(value, type));
    const OrderTerm order = is_known ? OrderTerm::of(value, type, call.order, false)
                                     : order_of(pass.engine, pass.flow,
                                                {with_collation(argument, call.source->inputcollid), call.order, false},
                                                pass.coverage == Coverage::kAllRows ? 1 : UINT64_MAX);
    if (order.is_value && order.key.form == KeyForm::kInteger) return make<Smallest>(pass, order, type);
    if (pass.coverage == Coverage::kFrames) return make<FirstInOrder>(pass, value, order);
    return make<Picked>(pass, value, order);
}

}  // namespace pg_gpu
