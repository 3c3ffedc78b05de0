// Keys in the forms that kernels/values/keys.h compares, and the codes that are made of them.
#pragma once

#include "kernels/values/keys.h"
#include "src/compiler/plain_decimals.h"

namespace pg_gpu {

struct KeyTerm {
    const Term* term;
    KeyForm form;
    bool null_is_key = true;

    [[nodiscard]] int64_t how() const { return static_cast<int64_t>(form) | (null_is_key ? kNullIsKey : 0); }
    [[nodiscard]] const Term* mixed_into(const Term* hash) const {
        return operation_term(op<mix_key>, {hash, term}, Shape::any_integer(), how());
    }
};
using KeyTerms = Vector<KeyTerm>;

// For the planner. Each returns why the device cannot apply the operator to keys, or null.
const char* why_not_equality_key(Oid equality, Oid collation);
const char* why_not_order_key(Oid order, Oid collation);

// The operator by which the host can rank values that the device cannot group, or none.
Oid order_for_equality(Oid equality);

enum class Side : uint8_t { kLeft, kRight };

// Equal values of `type`, on either side of the operator, get equal bits.
KeyTerm equality_key(const Term* value, Oid type, Oid equality, Side side = Side::kLeft);
// The same where values are compared only with others of the same term, so that what is known of it can be used.
KeyTerm grouping_key(const Term* value, Oid type, Oid equality);
// Only identical values get equal bits.
KeyTerm identity_key(const Term* value, Oid type);

struct OrderTerm {
    KeyTerm key;
    bool is_descending;
    bool nulls_first;
    bool is_value;  // the key has the value's own `low`

    static OrderTerm of(const Term* value, Oid type, Oid order, bool nulls_first);
    // An integer that never contradicts the order, leaving NULL as it is. Lower is earlier.
    [[nodiscard]] const Term* rank() const;
    // The same with one of the two extreme ranks for NULL.
    [[nodiscard]] const Term* total_rank() const;
};

// How the keys of a join or a grouping become one integer.
class KeyCoding {
public:
    // The ranges are those of these keys. Others that lie outside them get no code, or one that none of these has.
    KeyCoding(const KeyTerms& keys, uint64_t seed);

    [[nodiscard]] const Term* code_of(const KeyTerms& keys) const;
    // If not, keys with equal codes must still be compared.
    [[nodiscard]] bool is_exact() const { return method_ != Method::kFingerprint; }

private:
    enum class Method : uint8_t { kItself, kDigits, kFingerprint };

    Method method_ = Method::kDigits;
    Vector<KeyRange> ranges_;
    uint64_t seed_;
};

// Whether all the keys equal the others.
const Term* same_keys(const KeyTerms& keys, const Terms& others);

}  // namespace pg_gpu
