// Arithmetic on numerics that are *plain*: all of one scale, finite, and within a known range of 64 bits.
//
// Most columns are. If the range of a result fits too, it takes one integer operation, and is plain in its turn. So its
// sum needs a single word, and nothing has to be read back to learn its scale.
#pragma once

#include "src/compiler/terms.h"

namespace pg_gpu {

// The scale of a term that is plain.
std::optional<uint8_t> plain_scale(const Term& value);

class PlainDecimals {
public:
    // Whether `apply` or `convert` may know the operator or function.
    static bool may_apply(const Node* expression);
    // Null unless both operands and the result are plain. Equal calls give the same term, which is then computed once.
    const Term* apply(const OpExpr* call, const Term* left, const Term* right);
    // For an integer as a numeric, or a field of a date or a timestamp. `value` is the call's last argument.
    static const Term* convert(const FuncExpr* call, const Term* value);

private:
    const Term* at_scale(const Term* value, uint8_t scale);
    const Term* combine(Primitive primitive, const Term* left, const Term* right, uint8_t scale);

    Terms recent_;
};

}  // namespace pg_gpu
