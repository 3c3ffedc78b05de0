#include "src/executor/finishers.h"

#include "src/node_walk.h"

extern "C" {
#include "executor/executor.h"
#include "executor/hashjoin.h"
}

namespace pg_gpu {

TopRows::TopRows(Qualifier& qualifier, PlanState* node, const ScanPlan& plan, std::span<Node*> expressions)
    : node_(node),
      original_(expressions[0]),
      key_{qualifier.prepare(expressions[0]).compilable, plan.sort_operator, plan.nulls_first},
      bounds_{ExecInitExpr(as<Expr>(expressions[1]), node), ExecInitExpr(as<Expr>(expressions[2]), node)} {}

// The Limit node has evaluated both bounds already, and raised if it had to.
void TopRows::compile(ClauseCompiler& compiler) {
    uint64_t wanted = 0;
    for (ExprState* bound : bounds_) {
        bool is_null = false;
        const Datum rows = ExecEvalExprSwitchContext(bound, node_->ps_ExprContext, &is_null);
        if (is_null && bound == bounds_[0]) return;
        wanted += is_null ? 0 : static_cast<uint64_t>(DatumGetInt64(rows));
    }
    if (wanted == 0 || !limits::kTopRows.allows(wanted)) return;
    compiler.add_last([&](Translator& translator) { translate_top_rows(translator, key_, wanted); });
}

JoinFilter::JoinFilter(Qualifier& qualifier, const ScanPlan& plan, Node* column)
    : column_(qualifier.prepare(column).compilable),
      promotable_(!plan.has_security_clauses),
      memory_(AllocSetContextCreate(CurrentMemoryContext, "GpuScan join keys", ALLOCSET_START_SMALL_SIZES)) {}

void JoinFilter::attach(HashJoinState* join, const List* scan_targets) {
    const HashJoin& plan = *as<HashJoin>(join->js.ps.plan);
    const Hash& hash = *as<Hash>(innerPlan(&plan));
    for (int i = 0; i < list_length(plan.hashkeys); ++i) {
        const Var* own = scanned_column(each(plan.hashkeys)[i], scan_targets);
        const Node* other = without_relabeling(each(hash.hashkeys)[i]);
        if (own == nullptr || !IsA(other, Var)) continue;
        const Oid equality = list_nth_oid(plan.hashoperators, i);
        if (own->varattno != as<Var>(column_)->varattno ||
            !JoinKeys::can_filter(equality, list_nth_oid(plan.hashcollations, i))) {
            continue;
        }
        join_ = join;
        equality_ = equality;
        other_ = as<Var>(other);
        slot_ = ExecInitExtraTupleSlot(join->js.ps.state, ExecGetResultType(innerPlanState(join)), &TTSOpsMinimalTuple);
        // So that the join builds its hash table before it asks for the first row.
        join->hj_OuterNotEmpty = true;
        return;
    }
}

void JoinFilter::restart() {
    keys_ = nullptr;
    has_read_keys_ = false;
    MemoryContextReset(memory_);
}

// The table is there only between being built and being thrown away, and has every key only if it has one batch.
void JoinFilter::read_keys() {
    constexpr int kBuilding = 1;  // the first of a hash join's states, which no header names
    const HashJoinTable table = join_ != nullptr && join_->hj_JoinState != kBuilding ? join_->hj_HashTable : nullptr;
    if (table == nullptr || table->nbatch != 1 || table->parallel_state != nullptr || table->skewEnabled) return;
    has_read_keys_ = true;
    const InContext in(memory_);
    auto* keys = make<JoinKeys>(equality_, other_->vartype);
    MemoryContext one_key = AllocSetContextCreate(memory_, "GpuScan join key", ALLOCSET_SMALL_SIZES);
    const InContext in_one_key(one_key);
    for (HashJoinTuple tuple : std::span(table->buckets.unshared, table->nbuckets)) {
        for (; tuple != nullptr; tuple = tuple->next.unshared) {
            CHECK_FOR_INTERRUPTS();
            bool is_null = false;
            const Datum key =
                slot_getattr(ExecStoreMinimalTuple(HJTUPLE_MINTUPLE(tuple), slot_, false), other_->varattno, &is_null);
            if (!is_null && !keys->add(key)) return;
            MemoryContextReset(one_key);
        }
    }
    keys_ = keys;
}

void JoinFilter::compile(ClauseCompiler& compiler) {
    if (!has_read_keys_) read_keys();
    if (keys_ == nullptr) return;
    compiler.add_test(promotable_, [&](Translator& translator) { keys_->translate(translator, column_); });
}

}  // namespace pg_gpu
