"""The other ways to do the job: peers.py NAME FILE ARGUMENTS... Prints the seconds taken, imports left out."""
import itertools
import json
import sys
import time

import duckdb
import pyarrow.csv
import pyarrow.parquet as pq
import requests
from opensearchpy import OpenSearch, helpers

from formats import COUNTERS, CSV, READERS, WRITERS, to_json

BATCH_ROWS = 10_000


def batches(file):
    if file.endswith(".csv"):
        blocks = pyarrow.csv.open_csv(file, parse_options=CSV)
        return itertools.batched((row for block in blocks for row in block.to_pylist()), BATCH_ROWS)
    return (batch.to_pylist() for batch in pq.ParquetFile(file).iter_batches(BATCH_ROWS))


def flow(file, url, index):
    """The steps of the NiFi flow, without NiFi's own overhead."""
    with requests.Session() as session:
        for rows in batches(file):
            body = "".join('{"create":{}}\n' + to_json(row) + "\n" for row in rows).encode()
            reply = session.post(f"{url}/{index}/_bulk", body, headers={"content-type": "application/x-ndjson"})
            assert not reply.json()["errors"]


def parallel_bulk(file, url, index):
    rows = (row for rows in batches(file) for row in rows)
    for _ in helpers.parallel_bulk(OpenSearch(url, timeout=120), rows, index=index):
        pass


def duckdb_json(file, out):
    duckdb.execute("SET enable_progress_bar = false")
    duckdb.execute("COPY (FROM read_parquet($1)) TO $2 (FORMAT json)", [file, out])


def convert(file, source, out, target):
    WRITERS[target](READERS[source](file), out)


def count(file, format):
    return {"rows": COUNTERS[format](file)}


wall, cpu = time.perf_counter(), time.process_time()
found = globals()[sys.argv[1]](*sys.argv[2:]) or {}
print(json.dumps({**found, "seconds": time.perf_counter() - wall, "cpu": time.process_time() - cpu}))
