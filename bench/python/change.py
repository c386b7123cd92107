"""Writes a table's next export: change.py FILE SHARE OUT. A file with no key gets the columns key and revision."""
import sys

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

file, share, out = sys.argv[1], float(sys.argv[2]), sys.argv[3]
table = pq.read_table(file)
rows = len(table)
if "key" in table.column_names:
    keys, revisions = (table[name].to_numpy().copy() for name in ["key", "revision"])
    table = table.drop_columns(["key", "revision"])
else:
    keys, revisions = np.arange(rows), np.zeros(rows, np.int32)

# The changes are spread over the whole file. In a tenth of them, a row is removed and another is added.
chosen = np.random.default_rng(rows).choice(rows, round(rows * share), replace=False)
revisions[chosen] += 1
replaced = chosen[: len(chosen) // 10]
keys[replaced] = keys.max() + 1 + np.arange(len(replaced))
pq.write_table(table.append_column("key", pa.array(keys)).append_column("revision", pa.array(revisions)), out)
