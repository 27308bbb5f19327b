"""Loads a file into Perfetto's trace processor and runs SQL on it, by the viewer's own protocol."""

from collections.abc import Iterator
from pathlib import Path

from traces import HERE, TOOLS, run

Row = tuple[int | str | None, ...]

# Of TraceProcessorRpc, QueryResult and its CellsBatch in trace_processor.proto.
APPEND_TRACE_DATA, FINALIZE_TRACE_DATA, QUERY_STREAMING = 1, 2, 3
SEQUENCE, REQUEST, FATAL_ERROR = 1, 2, 5
TRACE_DATA, QUERY_ARGUMENTS, APPEND_RESULT, QUERY_RESULT = 101, 103, 201, 203
COLUMN_NAMES, ERROR, BATCH = 1, 2, 3
CELLS, VARINT_CELLS, STRING_CELLS, IS_LAST_BATCH = 1, 2, 5, 6
CELL_NULL, CELL_VARINT, CELL_STRING = 1, 2, 4


def varint(value: int) -> bytes:
    return bytes([value]) if value < 128 else bytes([value & 127 | 128]) + varint(value >> 7)


def field(number: int, value: int | bytes) -> bytes:
    if isinstance(value, int):
        return varint(number << 3) + varint(value)
    return varint(number << 3 | 2) + varint(len(value)) + value


def read_varint(data: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while True:
        value |= (data[at] & 127) << shift
        shift, at = shift + 7, at + 1
        if data[at - 1] < 128:
            return value, at


def values(message: bytes, number: int) -> list[bytes]:
    """Each value of one field. An integer stays encoded."""
    found, at = [], 0
    while at < len(message):
        tag, start = read_varint(message, at)
        value, at = read_varint(message, start)
        if tag & 7 == 2:
            start, at = at, at + value
        if tag >> 3 == number:
            found.append(message[start:at])
    return found


def cells(batch: bytes) -> Iterator[int | str | None]:
    numbers, at = b"".join(values(batch, VARINT_CELLS)), 0
    strings = iter(b"".join(values(batch, STRING_CELLS)).split(b"\0"))
    for kind in b"".join(values(batch, CELLS)):
        if kind == CELL_VARINT:
            number, at = read_varint(numbers, at)
            yield number - (number >> 63 << 64)
        else:
            assert kind in (CELL_NULL, CELL_STRING)
            yield next(strings).decode() if kind == CELL_STRING else None


def tables(replies: bytes) -> Iterator[list[Row]]:
    found: list[int | str | None] = []
    columns = 0
    for reply in values(replies, 1):
        assert not values(reply, FATAL_ERROR), reply
        assert not any(values(result, ERROR) for result in values(reply, APPEND_RESULT)), reply
        for result in values(reply, QUERY_RESULT):
            assert not values(result, ERROR), result
            columns = len(values(result, COLUMN_NAMES)) or columns
            for batch in values(result, BATCH):
                found += cells(batch)
                if values(batch, IS_LAST_BATCH) == [b"\1"]:
                    yield [tuple(found[i:i + columns]) for i in range(0, len(found), columns)]
                    found = []


def query(file: Path, *statements: str) -> list[list[Row]]:
    """The rows of each statement. The file must load with no error and no slice left open."""
    problems = ("select name from stats where severity != 'info' and value != 0 "
                "or name = 'misplaced_end_event' and value != 0 "
                "union all select name from slice where dur < 0")
    requests = [field(REQUEST, APPEND_TRACE_DATA) + field(TRACE_DATA, file.read_bytes()),
                field(REQUEST, FINALIZE_TRACE_DATA),
                *(field(REQUEST, QUERY_STREAMING) + field(QUERY_ARGUMENTS, field(1, sql.encode()))
                  for sql in (problems, *statements))]
    stream = b"".join(field(1, field(SEQUENCE, i) + request) for i, request in enumerate(requests))
    (engine,) = TOOLS.glob("perfetto/**/engine_bundle.js")
    # Optimizing the engine takes far longer than these traces do.
    found, *results = tables(run("node", "--liftoff-only", "--wasm-lazy-compilation",
                                 HERE / "perfetto_engine.mjs", engine.parent, stdin=stream,
                                 quiet=False))
    assert found == [], found
    return results
