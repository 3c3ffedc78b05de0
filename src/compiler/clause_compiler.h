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

    // Notes a clause that stays on the host.
    void skip(const Node* clause);

    [[nodiscard]] const Program* finish() const { return builder_.finish(); }

private:
    template <class Emit>
    const char* compile(bool promotable, Emit emit);

    ColumnSet& columns_;
    ProgramBuilder builder_;
    Translator translator_;
    bool after_host_clause_ = false;
    bool after_volatile_clause_ = false;
};

}  // namespace pg_gpu
