#include "src/engine/dimension_keys.h"

#include "src/compiler/term_forms.h"
#include "src/engine/group_cells.h"

namespace pg_gpu {
namespace {

// The read of a built side that a term is, or only converts. Null if there is none, or if it may be undecided.
const Term* read_under(const Term* term) {
    const auto* operation = std::get_if<Term::Operation>(&term->how);
    if (operation == nullptr || term->inputs.size() != 1) return nullptr;
    if (term->built_rows == 0) return operation->table.empty() ? read_under(term->inputs[0]) : nullptr;
    return term;
}

// One more row stands for the rows that have no match.
const Term* numbers_of(Engine& engine, const Term* read, KeyTerms keys) {
    const Term* row = read->inputs[0];
    const Term* extra = integer_term(read->built_rows);
    Flow all = engine.flow_over(read->built_rows + 1);
    const Term* own_row = only_if(compared(all.position(), kLess, extra), all.position());
    for (KeyTerm& key : keys) {
        const Shape shape = key.term->shape.absent_with(own_row->shape);
        key.term = with_shape(replacing(key.term, row, own_row), shape);
    }
    Groups groups(engine, all, keys, all.rows);
    engine.settle(groups.firsts);
    const Engine::Piece piece{
        &groups.firsts, {up_to(groups.firsts.ordinal(), groups.firsts.rows - int64_t{1})}, groups.cell};
    const StoredRows numbers = engine.store(all, {engine.store({&piece, 1}, groups.cell_count).gather(0, groups.cell)});
    const Term* number = numbers.gather(0, row->shape.is_always_present() ? row : or_else(row, extra));
    return with_shape(number, numbers.shapes[0]);
}

}  // namespace

KeyTerms with_numbered_dimensions(Engine& engine, const Flow& flow, KeyTerms keys) {
    constexpr uint32_t kFewestRows = 1U << 17;  // that repay the round trips
    constexpr uint64_t kFewestRepeats = 4;
    for (size_t i = 0; i < keys.size() && flow.rows >= kFewestRows; ++i) {
        const Term* read = keys[i].form != KeyForm::kInteger ? read_under(keys[i].term) : nullptr;
        if (read == nullptr || kFewestRepeats * read->built_rows > flow.rows) continue;
        const auto is_other = [&](const KeyTerm& key) {
            const Term* own = read_under(key.term);
            return own == nullptr || own->inputs[0] != read->inputs[0];
        };
        KeyTerms own;
        std::ranges::remove_copy_if(keys, std::back_inserter(own), is_other);
        std::erase_if(keys, [&](const KeyTerm& key) { return !is_other(key); });
        keys.insert(keys.begin(), {numbers_of(engine, read, own), KeyForm::kInteger});
        i = 0;
    }
    return keys;
}

}  // namespace pg_gpu
