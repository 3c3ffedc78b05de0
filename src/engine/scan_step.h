// Brings tables' rows into a query, as its snapshot sees them.
//
// Pages that the cache can keep are loaded into it first. What it then still lacks is streamed into segments of the
// query's own.
#pragma once

#include "src/cache/survey.h"
#include "src/engine/engine.h"
#include "src/engine/segment_parts.h"

namespace pg_gpu {

class TableReader {
public:
    TableReader(Engine& engine, const QueryPlan& plan, Snapshot snapshot, ScanStatistics& statistics)
        : engine_(engine), plan_(plan), snapshot_(snapshot), statistics_(statistics) {}

    // With the scan's clauses still to run.
    Flow scan(const QueryNode::Scan& scan);
    // Releases the cache's segments, after the device has done with them.
    void close();

private:
    // `wanted` starts with the scan's own columns.
    Survey survey(Relation relation, const ColumnSet& wanted, uint32_t own);
    const ScanMap& add_table(Relation relation, const ColumnSet& columns, const ColumnSet& wanted,
                             ScannedSegments& segments);
    void add_clause(Flow& flow, const Node* clause, const QueryNode::Scan& scan, ColumnSet& numbered);
    void add_clauses_with_toast(Flow& flow, const QueryNode::Scan& scan, ColumnSet& numbered,
                                std::span<const uint32_t> table_ends);

    Engine& engine_;
    const QueryPlan& plan_;
    Snapshot snapshot_;
    ScanStatistics& statistics_;
    Vector<Survey> surveys_;
};

}  // namespace pg_gpu
