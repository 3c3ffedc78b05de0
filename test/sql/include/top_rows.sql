\set ECHO none
-- Checks of a GpuScan that passes on only the rows that can be among the first.
CREATE FUNCTION ranking_scans(statement text, options text DEFAULT 'ANALYZE', settings jsonb DEFAULT '{}')
RETURNS SETOF jsonb LANGUAGE sql AS $$ SELECT node FROM gpu_scans(statement, options, settings) node WHERE node ? 'Top Rows' $$;

-- The placement is that of the ranking: 'decided', 'offloaded' if rows may be rechecked, or 'stock'.
CREATE FUNCTION check_top_rows(queries text, expected placement DEFAULT 'decided') RETURNS SETOF text LANGUAGE sql AS $$
    SELECT coalesce('FAILED, ' || CASE
               WHEN expected = 'stock' THEN CASE WHEN nodes > 0 THEN 'offloaded' END
               WHEN nodes = 0 THEN 'not offloaded'
               WHEN expected = 'decided' AND rechecked > 0 THEN rechecked || ' rows rechecked'
           END || '; ', '') || verdict || ': ' || query
    FROM lines(queries) query, check_query(query, 'anywhere') verdict,
         LATERAL (SELECT count(*) AS nodes, sum((node -> 'Rows Rechecked')::numeric) AS rechecked
                  FROM ranking_scans(query, 'ANALYZE ' || (verdict NOT LIKE '%ERROR%')::text) node) plan
$$;
\set ECHO all
