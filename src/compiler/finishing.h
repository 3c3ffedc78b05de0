// The instructions that follow a scan's clauses for ORDER BY ... LIMIT and for a join.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

struct SortKey {
    const Node* expression;  // with its scan constants extracted
    Oid operator_oid;
    bool nulls_first;
};

// Drops the rows that cannot be among the first `wanted`.
void translate_top_rows(Translator& translator, const SortKey& key, uint32_t wanted);

// The keys of a join's other side.
class JoinKeys {
public:
    // `equality` has the scan's column on its left.
    static bool can_filter(Oid equality, Oid collation);
    JoinKeys(Oid equality, Oid other_type);

    // Returns false if the filter must be given up. It may leave a copy of the key in the current memory context.
    bool add(Datum key);
    [[nodiscard]] size_t size() const { return fingerprints_.size(); }

    // Drops the rows whose key is not among them.
    void translate(Translator& translator, const Node* column) const;

private:
    Operand fingerprint(ProgramBuilder& builder, Operand key, const RecipeStep& conversion) const;

    const Ordering* ordering_;
    TypeLayout layout_;
    ProgramBuilder folder_;
    Vector<int64_t> fingerprints_;
};

}  // namespace pg_gpu
