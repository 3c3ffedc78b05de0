// The side of a join that is stored and indexed by its keys, so that the other side's rows can look their matches up.
#pragma once

#include "src/engine/engine.h"

namespace pg_gpu {

class BuiltSide {
public:
    // What it will be asked.
    enum class Purpose : uint8_t {
        kRows,
        kCodes,   // only whether it has a row's code
        kFilter,  // only to filter, which it leaves undone if memory is short
    };

    BuiltSide(Engine& engine, Flow& flow, const KeyTerms& keys, std::span<const ColumnId> columns, Purpose purpose);

    // Whether a bit for each code that it could have would fit the device.
    static bool suits_set(const QueryDevice& device, Bounds codes, uint64_t rows);

    [[nodiscard]] uint32_t rows() const { return stored_.rows; }
    [[nodiscard]] bool is_exact() const { return coding_.is_exact(); }
    [[nodiscard]] bool has_duplicates() const { return has_duplicates_; }
    // Its own rows, with its columns. A flow has room for only so many.
    [[nodiscard]] bool fits_flow() const { return stored_.columns.size() <= kMaxColumns; }
    [[nodiscard]] Flow flow() const { return engine_.flow_over(stored_, columns_); }

    [[nodiscard]] const Term* own_code(const Flow& own) const { return Engine::column_of(own, columns_.size()); }

    // These take the keys of the side that looks.
    [[nodiscard]] const Term* code_of(const KeyTerms& keys) const { return coding_.code_of(keys); }
    [[nodiscard]] const Term* may_match(const KeyTerms& keys) const;
    // The same as a test of the flow.
    void filter(Flow& flow, const KeyTerms& keys) const;
    // The row that stands for the keys' code, or NULL. `is_found` if the flow has passed `filter`.
    [[nodiscard]] const Term* find(const KeyTerms& keys, bool is_found) const;
    // For a coding that is not exact.
    [[nodiscard]] const Term* has_keys(const Term* row, const KeyTerms& keys) const;
    void add_columns(ColumnTerms& columns, const Term* row) const;

    struct Pairs {
        Flow flow;
        const Term* looking_row;
        const Term* built_row;
    };

    // Pairs each row of `owners` with each built row that has the same code as its owner. There may be at most `most`.
    [[nodiscard]] Pairs pairs(const Column& owners, uint32_t rows, uint64_t most) const;

private:
    void build(Purpose purpose);
    [[nodiscard]] Pairs unlisted_pairs(const Matches& matches, uint32_t count) const;
    [[nodiscard]] const Column& codes() const { return stored_.columns[columns_.size()]; }

    Engine& engine_;
    Vector<ColumnId> columns_;
    KeyCoding coding_;
    StoredRows stored_;  // its columns, the code, and then the keys if that is not exact
    KeyIndex index_{};
    bool has_index_ = true;
    bool has_duplicates_ = false;
};

}  // namespace pg_gpu
