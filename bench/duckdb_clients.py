"""Prints DuckDB's version and its queries a second with many clients. It runs under a Python that has the module.

duckdb_clients.py FILE CLIENTS    reads the queries as JSON, and runs each as often as keeps the clients busy
"""

import json
import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import duckdb


def main(file: str, clients: str) -> None:
    connection = duckdb.connect(file, read_only=True)
    queries: list[str] = json.load(sys.stdin)
    work = queries * (1 + 2 * int(clients) // len(queries))
    random.Random(0).shuffle(work)

    def run(some: list[str]) -> float:
        start = time.monotonic()
        with ThreadPoolExecutor(int(clients)) as pool:
            list(pool.map(lambda query: connection.cursor().execute(query).fetchall(), some))
        return len(some) / (time.monotonic() - start)

    run(queries)
    print(duckdb.__version__, run(work))


main(*sys.argv[1:])
