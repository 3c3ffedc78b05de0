-- DuckDB's ~ must match the whole string.
-- name: regex
SELECT count(*) FROM lineitem WHERE regexp_matches(l_comment, '(bold|final) [a-z]+ly .*77[0-9]$');
