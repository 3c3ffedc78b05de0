// The values of a scan's constants, and the settings under which they and the scan's program were made.
//
// A constant must not raise an error that no row would have reached. One that is harmless to try is tried at the
// start. Any other stays unknown until the host, evaluating a row, asks for it.
//
// A stable function's value can change while a scan is open: between a cursor's fetches, or through a volatile
// function. A sequential scan would use the new value from the next row on, so the scan asks whether they still hold.
#pragma once

#include "src/compiler/scan_constants.h"

extern "C" {
#include "nodes/execnodes.h"
#include "pgtime.h"
}

namespace pg_gpu {

class ConstantValues {
public:
    explicit ConstantValues(PlanState* node);

    // Before the scan starts: as extract_constants.
    Node* extract(const Node* expression);

    [[nodiscard]] const Vector<ScanConstant>& all() const { return constants_; }
    [[nodiscard]] bool are_known() const;

    // Evaluates it if it is not known, and so may raise.
    NullableDatum value(size_t index);
    void try_harmless();
    void forget();

    // Whether any of the expressions depends on a setting or another stable function.
    [[nodiscard]] bool may_change() const { return may_change_; }
    // Evaluates the known constants that may change, but raises only if the query is cancelled.
    bool still_hold();

private:
    struct Source {
        ExprState* state;
        bool may_change;
        int16 length;
        bool by_value;
    };

    // What a program is made from, beside its constants.
    struct Surroundings {
        const pg_tz* zone;
        std::string_view zone_abbreviations;
        int date_style;
        uint64_t enum_changes;
        double similarity_threshold;

        static Surroundings now();
        bool operator==(const Surroundings& other) const = default;
    };

    void note_surroundings();
    NullableDatum evaluate(size_t index);
    [[nodiscard]] bool has_its_value(size_t index);
    [[nodiscard]] bool has_its_value_in_subtransaction(size_t index);

    PlanState* node_;
    Vector<ScanConstant> constants_;
    Vector<Source> sources_;
    MemoryContext memory_;
    std::optional<Surroundings> surroundings_;
    bool may_change_ = false;
};

}  // namespace pg_gpu
