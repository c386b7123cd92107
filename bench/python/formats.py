"""Each format's usual reader and writer in Python, by the file's ending. They hold the whole table in memory."""
import json
import zipfile

import fastavro
import openpyxl
import pyarrow as pa
import pyarrow.csv
import pyarrow.json
import pyarrow.orc
import pyarrow.parquet as pq

CSV = pyarrow.csv.ParseOptions(newlines_in_values=True)
AVRO_TYPES = {"bool": "boolean", "int32": "int", "int64": "long", "float": "float", "double": "double", "string": "string"}
AVRO_TYPES["date32[day]"] = {"type": "int", "logicalType": "date"}


def to_json(row):
    return json.dumps(row, default=lambda moment: moment.isoformat())


def rows_of(table):
    return (row for batch in table.to_batches(10_000) for row in batch.to_pylist())


def avro_type(name, type):
    if pa.types.is_struct(type):
        fields = [{"name": field.name, "type": ["null", avro_type(field.name, field.type)]} for field in type]
        return {"type": "record", "name": name, "fields": fields}
    if pa.types.is_list(type):
        return {"type": "array", "items": avro_type(name, type.value_type)}
    if pa.types.is_timestamp(type):
        return {"type": "long", "logicalType": "timestamp-micros"}
    return AVRO_TYPES[str(type)]


def read_csv(file):
    return pyarrow.csv.read_csv(file, parse_options=CSV)


def read_json(file):
    """pyarrow reads JSON only as lines."""
    with open(file) as text:
        return pa.Table.from_pylist(json.load(text))


def read_avro(file):
    with open(file, "rb") as blocks:
        return pa.Table.from_pylist(list(fastavro.reader(blocks)))


def read_zip(file):
    with zipfile.ZipFile(file) as archive, archive.open("rows.csv") as member:
        return read_csv(member)


def read_xlsx(file):
    names, *rows = openpyxl.load_workbook(file, read_only=True, data_only=True).active.values
    return pa.Table.from_pylist([dict(zip(names, row)) for row in rows])


def write_compressed_csv(table, out, codec):
    with pa.CompressedOutputStream(out, codec) as stream:
        pyarrow.csv.write_csv(table, stream)


def write_zip(table, out):
    with zipfile.ZipFile(out, "w", zipfile.ZIP_DEFLATED) as archive:
        with archive.open("rows.csv", "w", force_zip64=True) as member:
            pyarrow.csv.write_csv(table, member)


def write_xlsx(table, out):
    """Excel's times have no zone."""
    local = [field.with_type(pa.timestamp("us")) if pa.types.is_timestamp(field.type) else field for field in table.schema]
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    sheet.append(table.column_names)
    for row in rows_of(table.cast(pa.schema(local))):
        sheet.append(list(row.values()))
    book.save(out)


def write_ndjson(table, out):
    with open(out, "w") as text:
        text.writelines(to_json(row) + "\n" for row in rows_of(table))


def write_json(table, out):
    with open(out, "w") as text:
        text.write("[" + ",\n".join(map(to_json, rows_of(table))) + "]\n")


def write_avro(table, out):
    with open(out, "wb") as blocks:
        fastavro.writer(blocks, avro_type("row", pa.struct(table.schema)), rows_of(table), codec="deflate")


def read_arrow(file):
    return pa.ipc.open_file(file).read_all()


def write_arrow(table, out, codec):
    with pa.ipc.new_file(out, table.schema, options=pa.ipc.IpcWriteOptions(compression=codec)) as writer:
        writer.write_table(table, 65_536)


def count_avro(file):
    with open(file, "rb") as blocks:
        return sum(block.num_records for block in fastavro.block_reader(blocks))


def count_lines(file):
    with open(file, "rb") as lines:
        return sum(1 for _ in lines)


READERS = {
    "parquet": pq.read_table,
    "csv": read_csv,
    "csv.gz": read_csv,
    "csv.zst": read_csv,
    "csv.zip": read_zip,
    "xlsx": read_xlsx,
    "ndjson": pyarrow.json.read_json,
    "json": read_json,
    "avro": read_avro,
    "arrow": read_arrow,
    "feather": read_arrow,
}
WRITERS = {
    "parquet": pq.write_table,
    "orc": lambda table, out: pyarrow.orc.write_table(table, out, compression="zlib"),
    "csv": pyarrow.csv.write_csv,
    "csv.gz": lambda table, out: write_compressed_csv(table, out, "gzip"),
    "csv.zst": lambda table, out: write_compressed_csv(table, out, "zstd"),
    "csv.zip": write_zip,
    "xlsx": write_xlsx,
    "ndjson": write_ndjson,
    "json": write_json,
    "avro": write_avro,
    "arrow": lambda table, out: write_arrow(table, out, None),
    "feather": lambda table, out: write_arrow(table, out, "lz4"),
}
COUNTERS = {
    "parquet": lambda file: pq.read_metadata(file).num_rows,
    "orc": lambda file: pyarrow.orc.ORCFile(file).nrows,
    "ndjson": count_lines,
    "avro": count_avro,
}
