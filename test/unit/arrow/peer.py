"""Writes Arrow files with pyarrow into the folder that it is given."""
import datetime as dt
import sys
import uuid
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

folder = sys.argv[1]


def write(name, batches, new=pa.ipc.new_file, **options):
    with new(f"{folder}/{name}", batches[0].schema, options=pa.ipc.IpcWriteOptions(**options)) as writer:
        for batch in batches:
            writer.write(batch)


LONG = "longer than twelve bytes: größe"
TEXTS = ["a", None, "", LONG, "twelve bytes"]
LISTS = [[1, None], None, [], [2**53 + 1], [3, 4]]
COLUMNS = {
    "null": (pa.null(), [None] * 5),
    "bool": (pa.bool_(), [True, None, False, True, False]),
    **{f"int{n}": (pa.type_for_alias(f"int{n}"), [-(2 ** (n - 1)), None, 0, 2 ** (n - 1) - 1, 1]) for n in [8, 16, 32, 64]},
    **{f"uint{n}": (pa.type_for_alias(f"uint{n}"), [0, None, 1, 2**n - 1, 2]) for n in [8, 16, 32, 64]},
    "float32": (pa.float32(), [0.1, None, -0.0, float("inf"), 3e38]),
    "float64": (pa.float64(), [0.1, None, -0.0, float("nan"), 5e-324]),
    **{
        f"decimal{bits}": (getattr(pa, f"decimal{bits}")(digits, 2), [Decimal(text) if text else None for text in ["-0.01", None, "0", "9" * (digits - 2) + ".99", "-" + "9" * (digits - 2)]])
        for bits, digits in [(32, 9), (64, 18), (128, 38), (256, 76)]
    },
    **{name: (pa.type_for_alias(name), [dt.date(1, 1, 1), None, dt.date(1969, 12, 31), dt.date(9999, 12, 31), dt.date(2024, 2, 29)]) for name in ["date32", "date64"]},
    **{f"time_{unit}": (pa.type_for_alias(f"time{bits}[{unit}]"), [0, None, 1, 86_399, 5]) for bits, unit in [(32, "ms"), (64, "us"), (64, "ns")]},
    **{f"timestamp_{unit}_{zone}": (pa.timestamp(unit, zone), [-1, None, 0, 1_700_000_000_123, 5]) for unit in ["ms", "us", "ns"] for zone in [None, "Europe/Berlin"]},
    **{f"duration_{unit}": (pa.duration(unit), [-1, None, 0, 2**63 - 1, 5]) for unit in ["s", "ns"]},
    **{name: (pa.type_for_alias(name), TEXTS) for name in ["string", "large_string", "string_view", "binary", "large_binary", "binary_view"]},
    "fixed": (pa.binary(3), [b"abc", None, b"\0\0\0", b"\xff\xfe\xfd", b"xyz"]),
    "uuid": (pa.uuid(), [uuid.UUID(int=n * 7**40).bytes if n else None for n in [1, 0, 2, 3, 4]]),
    "json": (pa.json_(), ['{"a":1}', None, "1", "[]", "null"]),
    "list": (pa.list_(pa.int64()), LISTS),
    "large_list": (pa.large_list(pa.int64()), LISTS),
    "fixed_list": (pa.list_(pa.float32(), 2), [[1, 2], [0, 0], [None, 3], [4, 5], [6, 7]]),
    "map": (pa.map_(pa.string(), pa.list_(pa.string())), [[("k", [LONG]), ("l", None)], None, [], [("m", [])], [("k", ["v"])]]),
    "struct": (pa.struct({"a": pa.bool_(), "b": pa.list_(pa.struct({"c": pa.string()}))}), [{"a": True}, None, {"b": [{"c": "x"}, None]}, {}, {"a": False, "b": []}]),
    **{f"dictionary_{keys}": (pa.dictionary(pa.type_for_alias(keys), pa.string()), TEXTS) for keys in ["int8", "uint16", "int32", "uint64"]},
}
# Enough rows for several batches of ours, which then start in the middle of a byte of bits.
table = pa.table({name: pa.array(values * 601, type) for name, (type, values) in COLUMNS.items()})
table = table.append_column("float16", pa.array([1.5, None, -2, 0.25, 65504] * 601, pa.float32()).cast(pa.float16()))
pq.write_table(table, f"{folder}/types.parquet")
write("types.arrow", table.to_batches())
write("types.arrows", table.to_batches(1001), pa.ipc.new_stream)
write("types_zstd.arrow", table.to_batches(2003), compression="zstd")
write("types_legacy.arrows", table.to_batches(), pa.ipc.new_stream, use_legacy_format=True, metadata_version=pa.ipc.MetadataVersion.V4)
write("types_lz4.feather", table.to_batches(), compression="lz4")
write("small.arrow", table.slice(0, 5).to_batches())
write("small_lz4.arrows", table.slice(0, 5).select(["int64", "string", "list"]).to_batches(), pa.ipc.new_stream, compression="lz4")

ints, texts = pa.array([1, None, 3]), pa.array(["a", LONG, "c"])
tags = pa.array([5, 5, 9], pa.int8())
others = pa.record_batch({
    "seconds": pa.array([-1, None, 1], pa.timestamp("s", "UTC")),
    "time": pa.array([0, None, 86_399], pa.time32("s")),
    "hundreds": pa.array([Decimal("-1.2e3"), None, Decimal("9.99e4")], pa.decimal128(3, -2)),
    "interval": pa.array([(-1, 2, -1), None, (0, 0, 10_000_000_000)], pa.month_day_nano_interval()),
    "bool8": pa.ExtensionArray.from_storage(pa.bool8(), pa.array([0, None, 7], pa.int8())),
    "empty": pa.array([b"", None, b""], pa.binary(0)),
    "list_view": pa.ListViewArray.from_arrays([1, 0, 0], [2, 0, 2], ints, mask=pa.array([False, True, False])),
    "large_list_view": pa.LargeListViewArray.from_arrays([2, 0, 0], [1, 0, 1], texts),
    "sparse": pa.UnionArray.from_sparse(tags, [ints, texts], ["n", "s"], [5, 9]),
    "dense": pa.UnionArray.from_dense(tags, pa.array([0, 1, 1], pa.int32()), [ints, texts], ["n", "s"], [5, 9]),
    "runs": pa.RunEndEncodedArray.from_arrays(pa.array([2, 3], pa.int64()), pa.array([["x"], None])),
    "null_entry": pa.DictionaryArray.from_arrays([2, 1, None], ints),
    "no_entries": pa.array([None] * 3, pa.dictionary(pa.int8(), pa.string())),
    "nested_entries": pa.DictionaryArray.from_arrays([1, 0, 1], pa.array([{"a": [True]}, {"a": []}])),
})
write("others.arrow", [others])


def keyed(keys, entries):
    return pa.record_batch({"c": pa.DictionaryArray.from_arrays(keys, entries)})


growing = [keyed([1, 0], ["a", "b"]), keyed([2, 0], ["a", "b", "c"])]
write("deltas.arrow", growing, emit_dictionary_deltas=True)
write("replaced.arrows", [*growing, keyed([0, 1], ["x", "y"])], pa.ipc.new_stream, emit_dictionary_deltas=True)

notes = pa.array([f"{n:08}" * 1000 for n in range(6000)])
large = pa.record_batch({"n": range(6000), "note": notes, "view": notes.cast(pa.string_view())})
write("large.arrow", [large])
write("large_lz4.arrow", [large], compression="lz4")
write("repeated.arrow", [pa.record_batch({"c": pa.RunEndEncodedArray.from_arrays([2000], ["x" * 100_000])})])
write("no_rows.arrow", [others.slice(0, 0).select(["seconds"])])
write("half_days.arrow", [pa.record_batch({"d": pa.array([43_200_000]).view(pa.date64())})])
with open(f"{folder}/version_1.feather", "wb") as file:
    file.write(b"FEA1" + bytes(12) + b"FEA1")
