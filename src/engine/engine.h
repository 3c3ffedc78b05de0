// Runs flows on a query's device. The steps of a query (scan_step.h and the others) are built on this.
#pragma once

#include "src/engine/flow.h"

namespace pg_gpu {

class Engine {
public:
    Engine(QueryDevice& query_device, QueryConstants& query_constants, const QueryPlan& query_plan, bool is_careful);

    QueryDevice& device;
    QueryConstants& constants;
    const QueryPlan& plan;
    const uint64_t seed;    // for hashing
    const bool hides_rows;  // as the plan says
    // Whether each expression is searched for values that the device leaves undecided, which the host then computes.
    // That costs a pass for each, so it is done only when a query has met one.
    const bool asks_host;
    int64_t longest_string = 0;  // in the tables that have been scanned

    // The term of an expression over columns, for the rows that the flow now has.
    const Term* term_of(const Node* expression, const Flow& flow);

    // These have no columns yet. One with no stored columns is only its rows' positions.
    Flow flow_over(const StoredRows& stored);
    Flow flow_over(uint64_t rows);
    // Its count includes the rows on pages that no longer count.
    Flow flow_over_parts(std::span<const Part> parts);
    // The first of the stored columns get these numbers.
    Flow flow_over(const StoredRows& stored, std::span<const ColumnId> columns);
    // The same for the rows of several tables, one after another.
    Flow flow_over(std::span<const StoredRows> tables, std::span<const ColumnId> columns);
    static const Term* column_of(const Flow& flow, uint32_t index) {
        return source_term(index, flow.stored->shapes[index], false);
    }

    // Runs the flow's tests, without waiting for them.
    void narrow(Flow& flow);
    // The same, and then counts its rows.
    void settle(Flow& flow);
    // Computes the effects for each of its rows. Once they have set `is_in_vain`, it may leave out the rest.
    void sink(Flow& flow, const Terms& effects, const uint64_t* is_in_vain = nullptr);
    // The same for its rows that the bitmap does not have. The effects must use no ordinals.
    void sink_except(Flow& flow, const uint32_t* excluded, const Terms& effects);
    // The same for the rows in some of its tiles.
    void sink_sample(Flow& flow, TileSample sample, const Terms& effects);
    // Returns the counter that gets the number of bits in so many tiles' worth.
    const uint64_t* count_marks(RowMarks marks, uint32_t tiles);

    // Some terms of a flow.
    struct Piece {
        Flow* flow;
        Terms terms;
        const Term* row = nullptr;  // where each of its rows goes, if not after the one before
    };

    // Stores the pieces' rows one after another, or in a table of `rows` rows if a piece says where.
    StoredRows store(std::span<const Piece> pieces, std::optional<uint32_t> rows = std::nullopt);
    StoredRows store(Flow& flow, const Terms& terms);
    // Room for rows whose columns have these shapes, and filling some of it with terms that are not in scratch memory.
    StoredRows allocate(uint32_t rows, const Vector<Shape>& shapes);
    void write(Flow& flow, const Terms& terms, const StoredRows& target);
    // A flow over the stored columns.
    Flow materialize(Flow& flow, std::span<const ColumnId> columns);

    // Returns a copy on the host, with its strings.
    StoredRows download(Flow& flow, Terms terms, std::span<const TypeLayout> layouts);

    // Replaces each count with the sum of those before it, and returns the counter that gets the total. The array has
    // room for one more.
    const uint64_t* sum_prefixes(uint32_t* counts, uint32_t size);
    // The same for a count in each of the flow's rows. The result's last row has the total.
    StoredRows sum_prefixes(Flow& flow, const Term* count, uint32_t& total);
    // Room for the number of a row or a cell, for each of a flow's rows.
    struct Notes {
        const Term* effect;    // that stores it
        const Term* recalled;  // afterwards. It is NULL for the other rows of the flow's source
    };
    Notes notes_for(const Term* position, const Term* number);
    // Takes such notes now, and returns the term that recalls them.
    const Term* remember(Flow& flow, const Term* number);
    // Fails the query if any of a stored column's values is undecided.
    void require_decided(const StoredRows& stored, size_t column);
    // Whether a step may have so many rows. If not, the query fails.
    bool allows_rows(uint64_t rows);

private:
    struct Storage;

    void interpret(const Flow& flow, CompiledTerms compiled, EvaluateTask task);
    void run_sink(Flow& flow, const Terms& effects, QueryPass pass);
    // Null unless the expression is made of plain numerics and stored sizes alone.
    const Term* plain_term(const Node* expression, const ColumnTerms& columns);
    void run_tests(Flow& flow, RowBitmaps& bitmaps);
    TileCounts count_tiles(RowBitmaps bitmaps, uint32_t tiles);
    void count_tiles(Flow& flow, uint32_t* undecided_rows);
    const uint32_t* first_ordinals(Flow& flow);
    Part part_of(const StoredRows& stored);
    void allocate_planes(Storage& storage);
    void write(const Piece& piece, const StoredRows& target, const StringHeap& heap);
    // `measures_heap` if the heap's capacity is to end as what it has used.
    Storage fill(std::span<const Piece> pieces, std::optional<uint32_t> rows, bool measures_heap);

    PlainDecimals plain_;
};

}  // namespace pg_gpu
