#include "src/engine/keys.h"

#include "src/engine/host_calls.h"
#include "src/engine/host_values.h"
#include "src/node_walk.h"
#include "src/runtime/attempts.h"

extern "C" {
#include "utils/datum.h"
#include "utils/sortsupport.h"
}

namespace pg_gpu {
namespace {

struct Ranked {
    Datum value;
    uint32_t slot;
};

int compare(const void* first, const void* second, void* order) {
    CHECK_FOR_INTERRUPTS();
    return ApplySortComparator(static_cast<const Ranked*>(first)->value, false,
                               static_cast<const Ranked*>(second)->value, false, static_cast<SortSupport>(order));
}

// Equal values get equal ranks.
void rank(Vector<Ranked>& values, const QueryNode::SortKey& key, size_t wanted, Vector<Value>& ranks) {
    auto* order = make<SortSupportData>();
    order->ssup_cxt = CurrentMemoryContext;
    order->ssup_collation = exprCollation(key.expression);
    PrepareSortSupportFromOrderingOp(key.order, order);
    if (wanted < values.size() / 8) {
        // A heap stays within its bounds, whatever a user's function answers.
        std::ranges::partial_sort(values, values.begin() + static_cast<ptrdiff_t>(wanted),
                                  [&](const Ranked& a, const Ranked& b) { return compare(&a, &b, order) < 0; });
    } else {
        wanted = values.size();
        qsort_arg(values.data(), values.size(), sizeof(Ranked), compare, order);
    }
    int64_t last = 0;
    for (size_t i = 0; i < values.size(); ++i) {
        const bool is_later = i > 0 && compare(&values[std::min(i, wanted) - 1], &values[i], order) != 0;
        ranks[values[i].slot] = pack(last + (is_later ? 1 : 0));
        if (i < wanted) last = ranks[values[i].slot].low;
    }
}

const Term* ranks_on_host(Engine& engine, Flow& flow, const QueryNode::SortKey& key, uint64_t wanted) {
    const Oid type = exprType(key.expression);
    const DistinctInputs distinct(engine, flow, {engine.term_of(key.expression, flow)}, {&type, 1});
    const TypeLayout layout = TypeLayout::of(type);
    HostColumns results(engine.device, INT8OID);
    Downloads inputs(engine, distinct.flow, distinct.values, {&type, 1});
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
                                  row});
            if (!limits::kHostBytes.allows(MemoryContextMemAllocated(memory, false)))
                engine.device.fail(limits::kHostBytes.refusal);
        });
        Vector<Value> ranks(engine.device.is_working() ? distinct.flow.rows : 0, absent(null));
        if (engine.device.is_working() && !try_in_subtransaction([&] { rank(values, key, wanted, ranks); }))
            engine.device.fail("comparing two values raised an error");
        for (const Value& one : ranks) results.add_value(one);
    }
    MemoryContextDelete(memory);
    return results.upload().gather(0, distinct.slot);
}

}  // namespace

KeyTerm key_of(Engine& engine, Flow& flow, const QueryNode::GroupKey& key) {
    if (why_not_equality_key(key.equality, exprCollation(key.expression)) == nullptr)
        return grouping_key(engine.term_of(key.expression, flow), exprType(key.expression), key.equality);
    return {ranks_on_host(engine, flow, {key.expression, order_for_equality(key.equality), false}, UINT64_MAX),
            KeyForm::kInteger};
}

KeyTerms keys_of(Engine& engine, Flow& flow, std::span<const QueryNode::GroupKey> keys) {
    KeyTerms terms;
    for (const QueryNode::GroupKey& key : keys) terms.push_back(key_of(engine, flow, key));
    return terms;
}

OrderTerm order_of(Engine& engine, Flow& flow, const QueryNode::SortKey& key, uint64_t wanted) {
    if (why_not_order_key(key.order, exprCollation(key.expression)) == nullptr)
        return OrderTerm::of(engine.term_of(key.expression, flow), exprType(key.expression), key.order,
                             key.nulls_first);
    return {{ranks_on_host(engine, flow, key, wanted), KeyForm::kInteger}, false, key.nulls_first, false};
}

}  // namespace pg_gpu
