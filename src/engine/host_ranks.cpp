#include "src/engine/host_ranks.h"

#include "src/compiler/kinds/collation/order.h"
#include "src/compiler/term_forms.h"
#include "src/engine/host_calls.h"
#include "src/engine/host_values.h"
#include "src/engine/runs.h"
#include "src/engine/sorting.h"
#include "src/node_walk.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "utils/datum.h"
#include "utils/sortsupport.h"
}

namespace pg_gpu {
namespace {

struct Ranked {
    static constexpr uint32_t kNoOutline = UINT32_MAX;

    Datum value;
    uint32_t row;
    uint32_t outline;  // the rank of that
};

class Ranker {
public:
    explicit Ranker(const QueryNode::SortKey& key) {
        order_->ssup_cxt = CurrentMemoryContext;
        order_->ssup_collation = exprCollation(key.expression);
        PrepareSortSupportFromOrderingOp(key.order, order_);
    }

    // The values come in the order of their outlines.
    void rank(Vector<Ranked>& values, size_t wanted, Vector<Value>& ranks) const {
        if (wanted < values.size() / 8) {
            // A heap stays within its bounds, whatever a user's function answers.
            std::ranges::partial_sort(values, values.begin() + static_cast<ptrdiff_t>(wanted),
                                      [&](const Ranked& a, const Ranked& b) { return compare(&a, &b, order_) < 0; });
        } else {
            wanted = values.size();
            sort(values);
        }
        int64_t last = 0;
        for (size_t i = 0; i < values.size(); ++i) {
            const bool is_later = i > 0 && compare(&values[std::min(i, wanted) - 1], &values[i], order_) != 0;
            ranks[values[i].row] = pack(last + (is_later ? 1 : 0));
            if (i < wanted) last = ranks[values[i].row].low;
        }
    }

private:
    static int compare(const void* first, const void* second, void* order) {
        const auto& a = *static_cast<const Ranked*>(first);
        const auto& b = *static_cast<const Ranked*>(second);
        if (a.outline != b.outline && std::max(a.outline, b.outline) != Ranked::kNoOutline)
            return three_way(a.outline, b.outline);
        CHECK_FOR_INTERRUPTS();
        return ApplySortComparator(a.value, false, b.value, false, static_cast<SortSupport>(order));
    }

    // Each run of one outline is sorted. The values that have none are then put among the others, from the last on.
    void sort(Vector<Ranked>& values) const {
        for (auto run = values.begin(); run != values.end();) {
            const auto end = std::find_if(run, values.end(), [&](Ranked one) { return one.outline != run->outline; });
            qsort_arg(&*run, end - run, sizeof(Ranked), compare, order_);
            run = end;
        }
        auto end = std::ranges::find(values, Ranked::kNoOutline, &Ranked::outline);
        const Vector<Ranked> others(end, values.end());
        auto target = values.end();
        for (auto other = others.rbegin(); other != others.rend(); ++other) {
            const auto place = std::upper_bound(values.begin(), end, *other, [&](const Ranked& a, const Ranked& b) {
                return compare(&a, &b, order_) < 0;
            });
            target = std::move_backward(place, std::exchange(end, place), target);
            *--target = *other;
        }
    }

    SortSupport order_ = make<SortSupportData>();
};

// The distinct values that the host must see.
struct Contenders {
    Contenders(Engine& engine, const DistinctInputs& distinct, const QueryNode::SortKey& key, uint64_t wanted)
        : flow(distinct.flow), value(distinct.values[0]), slot(flow.position()) {
        const std::optional<OrderTerm> outline = stored_outlines(engine, flow, value, key);
        if (!outline) return;
        if (wanted < flow.rows / 8) drop_later(engine, *outline, wanted);
        SortedRows sorted = sort_terms(engine, flow, {value, slot, outline->key.term}, {&*outline, 1});
        flow = engine.flow_over(engine.store(sorted.flow, {sorted.term(0), sorted.term(1), sorted.term(2)}));
        value = Engine::column_of(flow, 0);
        slot = Engine::column_of(flow, 1);
        const KeyTerm own{Engine::column_of(flow, 2), KeyForm::kBytes};
        outline_rank = if_else(is_null_term(own.term), outline_rank, Runs(engine, flow, {own}).number);
    }

    // If fewer than are wanted have outlines, the last one's is NULL, and nothing is dropped.
    void drop_later(Engine& engine, const OrderTerm& outline, uint64_t wanted) {
        const SortedRows first = sort_terms(engine, flow, {outline.key.term}, {&outline, 1}, wanted);
        const Term* row = first.row_at(integer_term(static_cast<int64_t>(wanted) - 1));
        const Term* is_kept = test_term(op<compare_bytes>, {outline.key.term, first.stored.gather(0, row)},
                                        kEqual | (outline.is_descending ? kGreater : kLess));
        flow.add_clause(or_else(is_kept, literal_term(boolean(true))));
        engine.settle(flow);
    }

    Flow flow;
    const Term* value;
    const Term* slot;  // among all the distinct values
    const Term* outline_rank = integer_term(Ranked::kNoOutline);
};

// For each of the contenders.
StoredRows rank(Engine& engine, const Contenders& contenders, const QueryNode::SortKey& key, uint64_t wanted) {
    const std::array<Oid, 2> types{exprType(key.expression), INT8OID};
    const TypeLayout layout = TypeLayout::of(types[0]);
    HostColumns results(engine.device, INT8OID);
    Downloads inputs(engine, contenders.flow, {contenders.value, contenders.outline_rank}, types);
    MemoryContext memory = AllocSetContextCreate(CurrentMemoryContext, "GpuQuery ranks", ALLOCSET_DEFAULT_SIZES);
    {
        const InContext in(memory);
        Vector<Ranked> values;
        inputs.for_each_row([&](uint32_t row) {
            const InContext lasting(memory);
            if (const NullableDatum input = inputs.datum(0, row); !input.isnull)
                values.push_back({layout.length == -1 && !layout.is_packable
                                      ? PointerGetDatum(PG_DETOAST_DATUM(input.value))
                                      : input.value,
                                  row, static_cast<uint32_t>(inputs.value(1, row).low)});
            if (!limits::kHostBytes.allows(MemoryContextMemAllocated(memory, false)))
                engine.device.fail(limits::kHostBytes.refusal);
        });
        Vector<Value> ranks(engine.device.is_working() ? contenders.flow.rows : 0, absent(null));
        if (engine.device.is_working() && !try_in_subtransaction([&] { Ranker(key).rank(values, wanted, ranks); }))
            engine.device.fail("comparing two values raised an error");
        for (const Value& one : ranks) results.add_value(one);
    }
    MemoryContextDelete(memory);
    return results.upload();
}

}  // namespace

std::optional<OrderTerm> stored_outlines(Engine& engine, Flow& flow, const Term* value, const QueryNode::SortKey& key) {
    constexpr uint32_t kFewest = 30000;
    engine.settle(flow);
    if (flow.rows < kFewest) return std::nullopt;
    std::optional<OrderTerm> outline =
        outline_of(value, exprType(key.expression), key.order, exprCollation(key.expression));
    if (outline)
        outline->key.term = engine.store(flow, {outline->key.term}).gather(0, engine.remember(flow, flow.ordinal()));
    return outline;
}

const Term* ranks_on_host(Engine& engine, Flow& flow, const QueryNode::SortKey& key, uint64_t wanted) {
    const Oid type = exprType(key.expression);
    const Term* value = engine.term_of(key.expression, flow);
    const DistinctInputs distinct(engine, flow, {value}, {&type, 1});
    Contenders contenders(engine, distinct, key, wanted);
    const StoredRows ranks = rank(engine, contenders, key, wanted);
    if (contenders.flow.stored == distinct.flow.stored) return ranks.gather(0, distinct.slot);

    // Each contender's row among the ranks, by its slot. The values that were dropped come after them all.
    const uint32_t count = contenders.flow.rows;
    StoredRows rows{distinct.flow.rows, {}, {}};
    rows.add_numbers(engine.device.allocate_zeros<uint32_t>(rows.rows), count);
    engine.sink(contenders.flow, {table_term(op<store_cell>, {plus(contenders.flow.position(), 1), contenders.slot}, {},
                                             rows.columns[0])});
    const Term* row = rows.gather(0, distinct.slot);
    return if_else(row, ranks.gather(0, only_if(row, up_to(plus(row, -1), count))), integer_term(count));
}

}  // namespace pg_gpu
