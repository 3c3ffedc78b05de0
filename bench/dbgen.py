"""Gives the data and queries of TPC-H and TPC-DS. It runs under a Python whose duckdb module has those extensions.

dbgen.py queries tpch|tpcds            prints the texts as JSON
dbgen.py tpch SCALE PARTS PART FOLDER  writes one part of each table as TABLE.PART.csv
dbgen.py tpcds SCALE FOLDER            writes each table as TABLE.0000.csv
dbgen.py tpcds-schema                  prints the statements that make those tables
"""

import json
import sys
from pathlib import Path

import duckdb


def write_tables(connection: duckdb.DuckDBPyConnection, folder: Path, part: int) -> None:
    for (table,) in connection.sql("SELECT table_name FROM duckdb_tables() WHERE estimated_size > 0").fetchall():
        path = folder / f"{table}.{part:04}.csv"
        connection.table(table).write_csv(str(path), header=False)
        path.chmod(0o644)


def main(command: str, *arguments: str) -> None:
    connection = duckdb.connect(config={"autoinstall_known_extensions": False})
    if command == "queries":
        texts = connection.sql(f"SELECT query FROM {arguments[0]}_queries() ORDER BY query_nr").fetchall()
        print(json.dumps([row[0] for row in texts]))
    elif command == "tpch":
        scale, parts, part = float(arguments[0]), int(arguments[1]), int(arguments[2])
        connection.sql(f"SET threads = 1; CALL dbgen(sf = {scale}, children = {parts}, step = {part})")
        write_tables(connection, Path(arguments[3]), part)
    elif command == "tpcds":
        connection.sql(f"CALL dsdgen(sf = {float(arguments[0])})")
        write_tables(connection, Path(arguments[1]), 0)
    else:
        connection.sql("CALL dsdgen(sf = 0)")
        print("\n".join(row[0] for row in connection.sql("SELECT sql FROM duckdb_tables()").fetchall()))


main(*sys.argv[1:])
