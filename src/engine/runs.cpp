#include "src/engine/runs.h"

#include "src/compiler/term_forms.h"

namespace pg_gpu {

Runs::Runs(Engine& engine, Flow& flow, const KeyTerms& keys) : number(integer_term(0)) {
    const Term* position = flow.position();
    Flow heads = engine.flow_over(1);
    if (!keys.empty()) {
        Terms terms;
        for (const KeyTerm& key : keys) terms.push_back(key.term);
        const StoredRows stored = engine.store(flow, terms);
        const Term* is_first = compared(position, kEqual, integer_term(0));
        const Term* previous = up_to(if_else(is_first, position, plus(position, -1)), flow.rows);
        KeyTerms own = keys;
        for (size_t i = 0; i < keys.size(); ++i) {
            own[i].term = stored.gather(i, position);
            terms[i] = stored.gather(i, previous);
        }
        const Term* is_new = test_term(op<logical_or>, {is_first, test_term(op<logical_not>, {same_keys(own, terms)})});
        const StoredRows before = engine.sum_prefixes(flow, is_new, count);
        number = up_to(plus(before.gather(0, plus(position, 1)), -1), count);
        heads = flow;
        heads.add_clause(compared(before.gather(0, position), kEqual, number));
    }
    Flow last = engine.flow_over(1);
    const std::array<Engine::Piece, 2> pieces{{{&heads, {heads.position()}}, {&last, {integer_term(flow.rows)}}}};
    starts = engine.store(pieces);
    first = start_of(number);
    end = start_of(up_to(plus(number, 1), count));
}

}  // namespace pg_gpu
