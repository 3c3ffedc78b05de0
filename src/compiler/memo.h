// An immutable clause on one column of few distinct values, which the device could not evaluate itself.
//
// The host evaluates it once for each value, when it first rechecks a row that has it, and the device looks the
// answer up. So the clause runs only on values that PostgreSQL would have given it, and raises where it would have.
#pragma once

#include "src/compiler/translator.h"

namespace pg_gpu {

class Memo {
public:
    static constexpr size_t kMaxValues = 4096;

    // The clause's only column, if the clause is of the kind that can be remembered.
    static const Var* column_of(const Node* clause);

    explicit Memo(const Var* column) : column_(column) {}

    [[nodiscard]] const Var* column() const { return column_; }

    // Returns whether that was news.
    bool learn(NullableDatum value, bool passes);
    void forget();

    // Undecided for a value that it has not met.
    Operand translate(Translator& translator) const;

private:
    static constexpr size_t kMaxBytes = size_t{1} << 20;

    struct Answer {
        uint64_t hash;
        uint32_t offset;
        uint32_t size;
        bool passes;
    };

    [[nodiscard]] Bytes bytes_of(const Answer& answer) const { return {bytes_.data() + answer.offset, answer.size}; }

    const Var* column_;
    Vector<Answer> answers_;  // by hash
    Vector<uint8_t> bytes_ = Vector<uint8_t>(1);
    Value of_null_ = absent(undecided);
};

}  // namespace pg_gpu
