// Notes on what became of each scan clause, taken while gpu_explain() plans a query. Top rows have a note only if a
// limit stands in their way, and the query as a whole only if something other than its cost does.
#pragma once

#include "src/planner/clause_split.h"

namespace pg_gpu {

class Explanation {
public:
    struct Note {
        const RelOptInfo* table;
        Oid relation;  // none for the query as a whole
        const char* clause;
        const char* refusal;    // why this clause could not be offloaded, or null
        const char* otherwise;  // why the table has no GpuScan, if it has none
        bool has_scan;

        [[nodiscard]] const char* reason() const {
            return refusal != nullptr ? refusal : has_scan ? nullptr : otherwise;
        }
    };

    // Plans the query and returns the plan.
    PlannedStmt* plan(Query* query, const char* text);
    [[nodiscard]] const Vector<Note>& notes() const { return notes_; }

    // For the planner's hooks. `current` is the one that wants notes on the query being planned, or null.
    static Explanation* begin_planning(const Query* query);
    static void end_planning(Explanation* outer);
    static Explanation* current();
    void note_table(PlannerInfo* root, const RelOptInfo* table, const char* otherwise, bool can_be_scanned);
    // For a query that is about to be planned once more.
    static void start_again(const Query* query);
    void note_scan(const RelOptInfo* table);
    // `refusal` may be null.
    static void note_top_rows(PlannerInfo* root, const RelOptInfo* table, const char* refusal);
    // For after planning. `scanned` are the tables that a GpuQuery reads, with all their clauses.
    static void note_whole_query(const Query* query, std::span<const Oid> scanned, const char* refusal);

private:
    const Query* query_ = nullptr;
    Vector<Note> notes_;
};

}  // namespace pg_gpu
