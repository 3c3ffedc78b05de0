// Joins a flow to a side that has been built.
//
// If no two built rows have one code, the join only adds terms and clauses to the flow. Otherwise it lists the pairs of
// rows, and those are the source of a new flow. A side that is too large to index is joined in passes (passes.h).
#pragma once

#include "src/engine/place_join.h"

namespace pg_gpu {

class JoinStep {
public:
    // For an inner join either side may be the one that is built. For the rest it is the right.
    JoinStep(Engine& engine, const QueryNode& node, Side built_side)
        : engine_(engine), node_(node), join_(std::get<QueryNode::Join>(node.work)), built_side_(built_side) {}

    [[nodiscard]] KeyTerms keys_of(Side side, const Flow& flow) const;
    [[nodiscard]] Side looking_side() const { return built_side_ == Side::kLeft ? Side::kRight : Side::kLeft; }

    // `columns` are those that the side's node returns.
    const BuiltSide& build(Flow flow, std::span<const ColumnId> columns);
    // For an inner or semi join, the flow must have passed the built side's filter.
    [[nodiscard]] Flow match(const Flow& flow, std::span<const ColumnId> columns) const;

private:
    struct Pairs {
        Flow flow;  // that pass the join's conditions, with the columns of both sides
        const Term* looking_row;
        const Term* built_row;
        bool has_built_columns = false;
    };

    [[nodiscard]] bool tests_only_existence() const { return !join_.returns_right() && join_.conditions == NIL; }
    [[nodiscard]] uint32_t pass_width(Flow& flow, std::span<const ColumnId> columns, const KeyTerms& keys) const;
    const BuiltSide& build_at_once(Flow flow, std::span<const ColumnId> columns, const KeyTerms& keys);
    [[nodiscard]] Flow match_at_once(const Flow& flow, std::span<const ColumnId> columns) const;
    [[nodiscard]] Flow match_in_passes(Flow flow, std::span<const ColumnId> columns) const;
    [[nodiscard]] Terms tests_of_pair(const Flow& flow, const Term* built_row) const;
    [[nodiscard]] Flow with_verdict(Flow flow, const Term* has_match) const;
    [[nodiscard]] Flow match_once(Flow flow) const;
    // The flow is a whole table. Its rows are paired with those of the index that have the same code.
    [[nodiscard]] Pairs pair_by_keys(const Flow& looking, const BuiltSide& index, const KeyTerms& keys,
                                     bool is_filtered, uint64_t most) const;
    [[nodiscard]] std::optional<Pairs> pair_in_reverse(const Flow& looking) const;
    [[nodiscard]] Pairs pair_all(const Flow& looking, uint64_t most) const;
    [[nodiscard]] std::optional<Pairs> pair_by_place(const Flow& looking, std::span<const ColumnId> columns,
                                                     uint64_t most) const;
    void add_columns(Pairs& pairs, const Flow& looking, std::span<const ColumnId> columns) const;
    [[nodiscard]] Pairs pair(const Flow& looking, std::span<const ColumnId> columns) const;
    [[nodiscard]] Flow match_pairs(Flow flow, std::span<const ColumnId> columns) const;

    Engine& engine_;
    const QueryNode& node_;
    const QueryNode::Join& join_;
    Side built_side_;
    const BuiltSide* built_ = nullptr;
    Flow* large_side_ = nullptr;  // if it needs passes. `built_` then only filters
    std::span<const ColumnId> built_columns_;
};

}  // namespace pg_gpu
