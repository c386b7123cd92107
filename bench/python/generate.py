"""Writes a seeded data set: generate.py SHAPE ROWS OUT [--files N] [--repeat N] [--source FILE] ..."""
import argparse
import pathlib

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from formats import WRITERS

rng = np.random.default_rng(20240229)

SYLLABLES = "ab al an ar car cor de di en er gas hy ic id in is lo ma ne ol or os pa per ra re si ta ter ul".split()
COMMON = """the of and with was no to in patient on for is mg daily history pain noted normal left right blood
denies chest follow-up. review, stable. dose 37.2°C BP 120/80 "unchanged" µg Plan: examination""".split()
WORDS = pa.array(COMMON + ["\n"] + ["".join(rng.choice(SYLLABLES, rng.integers(2, 5))) for _ in range(30_000)])


def pick(values, rows):
    """Early values are the commonest, as with real words, hosts and pages."""
    weights = 1 / np.arange(2, len(values) + 2)
    return pa.array(values).take(rng.choice(len(values), rows, p=weights / weights.sum()))


def lists(rows, shortest, longest, make_items):
    offsets = np.concatenate([[0], rng.integers(shortest, longest + 1, rows).cumsum()])
    return pa.ListArray.from_arrays(offsets, make_items(offsets[-1]))


def prose(rows, shortest, longest, words=WORDS):
    return pc.binary_join(lists(rows, shortest, longest, lambda count: pick(words, count)), " ")


def times(rows):
    return pa.array(1_700_000_000_000 + rng.integers(0, 2000, rows).cumsum(), pa.timestamp("ms", "UTC"))


def money(rows):
    return rng.lognormal(3, 1, rows).round(2)


def names(pattern, count):
    return [pattern.format(n) for n in range(count)]


def struct(**members):
    return pa.StructArray.from_arrays(list(members.values()), list(members))


def wide(rows):
    kinds = [
        lambda: rng.normal(0, 1, rows),
        lambda: pa.array(money(rows), mask=rng.random(rows) < 0.1),
        lambda: rng.integers(0, 1000, rows, np.int32),
        lambda: rng.integers(0, 10**12, rows),
    ]
    return {"time": times(rows), **{f"measure_{n:02}": kinds[n % 4]() for n in range(99)}}


def mixed(rows):
    return {
        "id": np.arange(rows),
        "time": times(rows),
        "day": pa.array(rng.integers(10_000, 20_000, rows, np.int32), pa.date32()),
        "latitude": rng.uniform(-90, 90, rows),
        "longitude": rng.uniform(-180, 180, rows),
        "score": pa.array(rng.normal(0, 1, rows), mask=rng.random(rows) < 0.05),
        "price": money(rows),
        "count": rng.integers(0, 10**6, rows, np.int32),
        "active": rng.random(rows) < 0.5,
        "ward": pick(names("ward {}", 60), rows),
        "code": [f"C-{n:07}" for n in rng.integers(0, 10**7, rows)],
        "title": prose(rows, 3, 8),
    }


def logs(rows):
    return {
        "time": times(rows),
        "level": pick(["INFO", "DEBUG", "WARN", "ERROR"], rows),
        "service": pick(names("service-{}", 40), rows),
        "host": pick(names("node-{}.example.org", 500), rows),
        "client": pick([f"10.0.{n // 250}.{n % 250}" for n in range(20_000)], rows),
        "path": pick(names("/api/orders/{}", 5000), rows),
        "status": pick([200, 204, 304, 404, 500], rows),
        "bytes": rng.integers(0, 500_000, rows),
        "seconds": rng.exponential(0.2, rows).round(4),
        "cached": rng.random(rows) < 0.3,
        "trace": [rng.bytes(16).hex() for _ in range(rows)],
        "message": prose(rows, 5, 15),
    }


def text(rows, shortest=100, words=WORDS):
    blocks = [prose(min(10_000, rows - start), shortest, 500, words) for start in range(0, rows, 10_000)]
    return {
        "patient": rng.integers(0, 10**7, rows),
        "written": times(rows),
        "kind": pick(["letter", "discharge", "radiology", "nursing"], rows),
        "note": pa.chunked_array(blocks),
    }


def notes(rows):
    """About 400 words, of which many have an accent."""
    return text(rows, 300, pc.replace_substring(pc.replace_substring(WORDS, "er", "ér"), "or", "ør"))


def nested(rows):
    def items(count):
        return struct(sku=pick(names("SKU-{}", 10_000), count), quantity=rng.integers(1, 9, count), price=money(count))

    address = struct(city=pick(names("City{}", 300), rows), postcode=pick(names("{:05}", 9000), rows))
    return {
        "order": np.arange(rows),
        "placed": times(rows),
        "customer": struct(id=rng.integers(0, 10**6, rows), name=prose(rows, 2, 3), address=address),
        "items": lists(rows, 1, 5, items),
        "tags": lists(rows, 0, 4, lambda count: pick(names("tag{}", 50), count)),
    }


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("shape")
    parser.add_argument("rows", type=int)
    parser.add_argument("out", type=pathlib.Path)
    parser.add_argument("--source", help="take the rows of this file, over again if it has too few")
    parser.add_argument("--files", type=int, help="spread the rows over a folder of files")
    parser.add_argument("--repeat", type=int, default=1, help="make this share of the rows and repeat it")
    parser.add_argument("--format", default="parquet", choices=WRITERS)
    parser.add_argument("--compression", default="snappy")
    args = parser.parse_args()

    if args.source:
        table = pq.read_table(args.source)
    else:
        table = pa.table(globals()[args.shape](-(-args.rows // args.repeat)))
    table = pa.concat_tables([table] * -(-args.rows // len(table))).slice(0, args.rows)

    if args.format != "parquet":
        return WRITERS[args.format](table, str(args.out))
    if not args.files:
        return pq.write_table(table, args.out, compression=args.compression)
    args.out.mkdir()
    each = args.rows // args.files
    for n in range(args.files):
        pq.write_table(table.slice(n * each, each), args.out / f"part-{n:05}.parquet")


main()
