// Every count and size that a query controls, and the reason that is given past it. The work then stays with
// PostgreSQL. docs/limits.md lists the same.
#pragma once

#include "src/server.h"

#include "kernels/expression/registers.h"

namespace pg_gpu {

struct Limit {
    size_t most;
    const char* refusal;

    [[nodiscard]] constexpr bool allows(size_t count) const { return count <= most; }
};

namespace limits {

// Of one scan's program.
inline constexpr Limit kColumns{kMaxColumns, "the scan's clauses use more than 64 columns"};
inline constexpr Limit kRangeTests{256, "the scan has more than 256 clauses that compare a column with a constant"};
inline constexpr Limit kOperations{1024, "the scan's clauses need more than 1024 operations"};
inline constexpr Limit kConstants{kMaxConstants, "the scan's clauses have more than 232 constants outside IN lists"};
inline constexpr Limit kProgramBytes{size_t{8} << 20, "the scan's strings, lists and automata take more than 8 MB"};
inline constexpr Limit kRegexes{64, "the scan's clauses have more than 64 regular expressions"};

// Of one expression.
inline constexpr Limit kDepth{100, "it is nested more than 100 levels deep"};
inline constexpr Limit kRegisters{kMaxRegisters, "it needs more than 24 intermediate values at once"};
inline constexpr Limit kConstantBytes{kMaxOperandBytes, "it has a constant of more than 64 kB"};
inline constexpr Limit kListMembers{200000, "its list has more than 200000 members"};
inline constexpr Limit kLookupSteps{Effort::kSteps, "looking a value up in its list may take more than 65536 steps"};
inline constexpr Limit kRegexBytes{2000, "its regular expression or its replacement is longer than 2000 bytes"};
inline constexpr Limit kRegexParts{64, "its regular expression has more than 64 parts around its groups"};
inline constexpr Limit kAutomatonStates{2048, "the automaton of its regular expression would be too large"};
inline constexpr Limit kFormatBytes{200, "its pattern of to_char is longer than 200 bytes"};
inline constexpr Limit kSearchItems{2 * kMaxSearchDepth, "its tsquery has more than 128 words and operators"};
inline constexpr Limit kTrigramBytes{kMaxTrigramTextBytes, "its text for pg_trgm is longer than 8192 bytes"};
inline constexpr Limit kPathParts{1000, "its jsonpath has more than 1000 parts"};
inline constexpr Limit kPathFilters{kMaxPathFilterDepth, "its jsonpath has filters that are nested more than 2 deep"};
inline constexpr Limit kPathTests{kMaxPathTestDepth, "its jsonpath has predicates that are nested more than 32 deep"};

// Of what follows a scan's clauses.
inline constexpr Limit kTopRows{kMaxTopRows, "LIMIT and OFFSET come to more than 10000 rows"};

// Of a whole query.
inline constexpr Limit kStatementNodes{250000, "the statement has more than 250000 constants, columns and operations"};
inline constexpr Limit kStatementDepth{500, "the statement is nested more than 500 levels deep"};
inline constexpr Limit kQueryNodes{256, "the query has more than 256 steps"};
inline constexpr Limit kQueryColumns{8192, "the query's steps have more than 8192 columns in all"};
inline constexpr Limit kStepColumns{kMaxColumns, "a step of the query has more than 64 columns"};
inline constexpr Limit kStepClauses{256, "a step of the query has more than 256 clauses"};
inline constexpr Limit kQueryKeys{16, "a join, grouping or sort has more than 16 keys"};
inline constexpr Limit kHostCallInputs{16, "a host call reads more than 16 values"};
inline constexpr Limit kHostCallErrors{1000, "a host call raises an error for more than 1000 inputs"};
inline constexpr Limit kAssembledRows{1000, "the host would assemble an aggregate from more than 1000 rows of a group"};
inline constexpr Limit kGroupOutputs{256, "a grouping has more than 256 keys and aggregates"};
inline constexpr Limit kHostBytes{size_t{256} << 20, "the values that the host holds for a step take more than 256 MB"};
inline constexpr Limit kPairsPerRow{256, "a test for existence finds more than 256 candidates for each row"};
inline constexpr Limit kFrameRows{1000, "the frames whose rows must be listed have more than 1000 rows each"};
inline constexpr Limit kJoinedFigures{100000, "points are joined to more than 100000 geometries"};
inline constexpr Limit kQueryRows{2000000000, "a step of the query has more than 2000000000 rows"};

inline constexpr std::array kAll = {
    &kColumns,         &kRangeTests,   &kOperations,     &kConstants,      &kProgramBytes,  &kRegexes,
    &kDepth,           &kRegisters,    &kConstantBytes,  &kListMembers,    &kLookupSteps,   &kRegexBytes,
    &kAutomatonStates, &kGroupOutputs, &kTopRows,        &kQueryNodes,     &kQueryColumns,  &kStepColumns,
    &kStepClauses,     &kQueryKeys,    &kHostBytes,      &kPairsPerRow,    &kQueryRows,     &kStatementNodes,
    &kStatementDepth,  &kFormatBytes,  &kHostCallInputs, &kHostCallErrors, &kAssembledRows, &kRegexParts,
    &kFrameRows,       &kSearchItems,  &kTrigramBytes,   &kPathParts,      &kPathFilters,   &kPathTests,
    &kJoinedFigures};

}  // namespace limits

inline bool names_a_limit(const char* refusal) {
    return refusal != nullptr &&
           std::ranges::any_of(limits::kAll, [&](const Limit* limit) { return strcmp(limit->refusal, refusal) == 0; });
}

}  // namespace pg_gpu
