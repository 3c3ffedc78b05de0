"""Gives TPC-H's data and queries. It runs under a Python whose duckdb module has the extension "tpch".

dbgen.py queries                         prints the 22 texts as JSON
dbgen.py tables SCALE PARTS PART FOLDER  writes one part of each table as TABLE.PART.csv
"""

import json
import sys
from pathlib import Path

import duckdb


def main(command: str, *arguments: str) -> None:
    connection = duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False})
    if command == "queries":
        print(
            json.dumps(
                [row[0] for row in connection.sql("SELECT query FROM tpch_queries() ORDER BY query_nr").fetchall()]
            )
        )
        return
    scale, parts, part, folder = float(arguments[0]), int(arguments[1]), int(arguments[2]), Path(arguments[3])
    connection.sql(f"CALL dbgen(sf = {scale}, children = {parts}, step = {part})")
    for (table,) in connection.sql("SELECT table_name FROM duckdb_tables() WHERE estimated_size > 0").fetchall():
        path = folder / f"{table}.{part:04}.csv"
        connection.table(table).write_csv(str(path), header=False)
        path.chmod(0o644)


main(*sys.argv[1:])
