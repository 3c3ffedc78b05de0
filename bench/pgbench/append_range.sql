-- Chooses :batch row numbers beyond the loaded ones, for lineitem's load.sql, which follows.
\set first random(:rows + 1, :rows + 1000000000)
\set last :first + :batch - 1
