// Joins points to a small table of geometries, without testing every pair.
//
// The backend prepares each geometry and lists the cells of a grid that its box touches. A point is then paired only
// with the geometries of its own cell.
#pragma once

#include "src/engine/built_side.h"

namespace pg_gpu {

// A join's condition that puts a point of one side in or near a geometry of the other.
struct PlaceCondition {
    const Node* clause;
    const Node* point;
    const Node* figure;
    const Node* reach;  // the same for all rows, or null
    Side figure_side;

    // `rows` are those of the two sides. Under a policy only the first condition will do.
    static std::optional<PlaceCondition> of(const QueryNode& join, std::array<double, 2> rows, bool hides_rows);
};

class PlaceIndex {
public:
    // The flow must be a whole table. Null if a geometry is unusual, or their SRIDs differ.
    static const PlaceIndex* of(Engine& engine, const PlaceCondition& condition, const Flow& figures);

    // Its rows are the entries of the grid's cells, and its keys the cells.
    [[nodiscard]] const BuiltSide& entries() const { return *entries_; }
    [[nodiscard]] KeyTerms keys_of(const Flow& points) const;
    [[nodiscard]] const Term* figure_row(const Term* entry) const;
    // The condition itself, for a flow that has the columns of both sides.
    [[nodiscard]] const Term* test(const Flow& pairs, const Term* figure_row) const;

    PlaceIndex(Engine& engine, const PlaceCondition& condition) : engine_(engine), condition_(condition) {}

private:
    void list_cells(std::span<const std::pair<uint32_t, Box>> boxes);

    Engine& engine_;
    PlaceCondition condition_;
    Grid grid_{};
    StoredRows figures_;
    const BuiltSide* entries_ = nullptr;
};

}  // namespace pg_gpu
