// Compiles a scan's clauses one by one, in the order in which PostgreSQL would evaluate them, and decides which
// the device takes.
#pragma once

#include "src/compiler/memo.h"

namespace pg_gpu {

class ClauseCompiler {
public:
    ClauseCompiler(ColumnSet& columns, const Vector<ScanConstant>& constants, Translator::Phase phase)
        : columns_(columns), translator_(builder_, columns, constants, phase) {}

    // The clause's constants must have been extracted. A clause that is not `promotable` may tell of rows that
    // earlier clauses hide. Returns null if the device takes the clause, and otherwise why it does not.
    const char* add(const Node* clause, bool promotable);

    // The same for a clause whose answers the host supplies.
    const char* add(const Memo& memo);

    // The same for a test that `emit(translator)` adds.
    template <class Emit>
    const char* add_test(bool promotable, Emit emit) {
        if (const char* refusal = why_not_next(promotable)) return refusal;
        const ProgramBuilder::Checkpoint checkpoint = builder_.checkpoint();
        const uint32_t column_count = columns_.size();
        // Otherwise the count of rechecked rows would tell how this test treats rows that may be hidden.
        if (!promotable) builder_.retire_undecided();
        emit(translator_);
        const char* refusal = builder_.refusal();
        if (refusal != nullptr) {
            builder_.roll_back(checkpoint);
            columns_.truncate(column_count);
        }
        return refusal;
    }

    // The same for a last step, which must see only rows that pass every clause.
    template <class Emit>
    const char* add_last(Emit emit) {
        return after_host_clause_ ? "a clause stays on the host" : add_test(true, emit);
    }

    // Notes a clause that stays on the host.
    void skip(bool is_volatile);

    [[nodiscard]] const Program* finish() const { return builder_.finish(); }

private:
    [[nodiscard]] const char* why_not_next(bool promotable) const;

    ColumnSet& columns_;
    ProgramBuilder builder_;
    Translator translator_;
    bool after_host_clause_ = false;
    bool after_volatile_clause_ = false;
};

}  // namespace pg_gpu
