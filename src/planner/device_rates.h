// What the devices' work costs, relative to the host's own and so to the server's cost settings.
#pragma once

#include "src/server.h"

extern "C" {
#include "nodes/pathnodes.h"
}

namespace pg_gpu {

struct RowRates {
    double tuple;   // of cpu_tuple_cost
    double clause;  // of the clauses' cost on the host

    [[nodiscard]] Cost of(Cost tuple_cost, Cost clauses_cost) const {
        return tuple * tuple_cost + clause * clauses_cost;
    }
};

struct DeviceRates {
    RowRates streamed;
    RowRates resident;
    // In units of cpu_tuple_cost.
    double streamed_row_tuples;  // handing a row back, from a page that a card leaves out of the processor's cache
    double resident_row_tuples;

    double widest_outputs;  // bytes a row, of the columns that are cached only to be returned
    // In units of cpu_tuple_cost, and beyond what a fast card takes.
    double link_tuples = 0;    // for a page to reach the device
    double launch_tuples = 0;  // for a chunk's kernels to start

    double double_slowdown = 1;  // of the slowest card

    // The same for clauses, which are dearer if they compute with doubles and a card is slow at that.
    [[nodiscard]] DeviceRates for_clauses(const List* clauses) const;

    // For the devices that are ready, from what the service measured when it opened them.
    static DeviceRates current();
};

}  // namespace pg_gpu
