// The tables that are to be loaded into the cache in the background, and those that have yet to earn it.
//
// The list decides only what is cached, so an entry may be lost or out of date.
#pragma once

#include "src/server.h"

#include <bitset>

extern "C" {
#include "access/htup_details.h"
#include "nodes/nodes.h"
}

struct LWLock;

namespace pg_gpu {

struct TableColumns {
    Oid database;
    Oid relation;
    std::bitset<MaxHeapAttributeNumber + 1> attributes;
};

// What one run of a statement has lost for want of a table's columns.
struct MissedTable {
    TableColumns table;
    Cost saving;
    Cost price;  // of loading them
};

inline constexpr size_t kMostWantedTables = 4096;

// The table becomes due once it has been missed twice, and its savings repay loading it.
void count_miss(const MissedTable& missed);
void make_due(const TableColumns& table);

// For the process that starts workers, while none is running. It forgets what the last one left undone, hands the due
// tables of one database to the next, and returns that database, or InvalidOid.
Oid hand_out_due_tables();

bool has_due_tables();

// For that worker.
std::optional<TableColumns> take_handed_table();
void count_background_load();

uint64_t background_loads();

void request_wanted_memory();
void create_wanted_memory(LWLock* lock);

}  // namespace pg_gpu
