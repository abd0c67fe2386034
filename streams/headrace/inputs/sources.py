"""Files opened: their format, compression and encoding."""

import bz2
import codecs
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import IO, Any

import cramjam

from headrace.errors import HeadraceError
from headrace.inputs.options import InputOptions

_FORMATS = {".jsonl": "jsonl", ".ndjson": "jsonl", ".json": "jsonl", ".parquet": "parquet", ".pq": "parquet"}
_NOT_READ = (".xls", ".xlsx", ".ods")
_CHUNK_BYTES = 1 << 20


def _unzip(path: Path) -> IO[bytes]:
    with zipfile.ZipFile(path) as archive:
        if len(names := archive.namelist()) != 1:
            raise zipfile.BadZipFile(f"it holds {len(names)} files, not one")
        return archive.open(names[0])


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: io.BytesIO(cramjam.zstd.decompress(path.read_bytes())),
    ".zip": _unzip,
}
_FAILURES = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, cramjam.DecompressionError)


def plain_suffix(path: Path) -> str:
    """The file's suffix, without that of its compression."""
    return (Path(path.stem) if path.suffix.lower() in _OPENERS else path).suffix.lower()


def format_of(path: Path, options: InputOptions) -> str:
    if plain_suffix(path) in _NOT_READ:
        raise HeadraceError(f"Cannot read {path}: save the spreadsheet as CSV.")
    return options.file_format or _FORMATS.get(plain_suffix(path), "csv")


@contextmanager
def opened(path: Path) -> Iterator[IO[bytes]]:
    try:
        with _OPENERS.get(path.suffix.lower(), partial(open, mode="rb"))(path) as file:
            yield file
    except _FAILURES as error:
        raise HeadraceError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}") from None


def as_utf8(path: Path, data: bytes, encoding: str) -> bytes:
    """With no byte-order mark, and every line ended by a newline."""
    try:
        return io.TextIOWrapper(io.BytesIO(data), encoding).read().encode().removeprefix(codecs.BOM_UTF8)
    except UnicodeError as error:
        line = data.count(b"\n", 0, getattr(error, "start", 0)) + 1
        raise HeadraceError(
            f"{path}:{line}: this is not {encoding} text. Set encoding, such as cp1252 or utf-16."
        ) from None


def line_chunks(path: Path, options: InputOptions) -> Iterator[tuple[list[bytes | None], list[int]]]:
    """The lines that are not blank, and their numbers, about a megabyte at a time."""
    with opened(path) as raw:
        # UTF-8 is checked line by line later, so that one bad byte costs one record.
        recode = codecs.lookup(options.encoding).name != "utf-8"
        file = io.BytesIO(as_utf8(path, raw.read(), options.encoding)) if recode else raw
        for _ in range(options.skip_lines):
            file.readline()
        first = options.skip_lines + 1
        while chunk := file.read(_CHUNK_BYTES) + file.readline():
            lines = (chunk.removeprefix(codecs.BOM_UTF8) if first == 1 else chunk).splitlines()
            numbers = list(range(first, first + len(lines)))
            if not all(map(bytes.strip, lines)):
                numbers = [number for number in numbers if lines[number - first].strip()]
            yield (
                [lines[number - first] for number in numbers] if len(numbers) < len(lines) else [*lines],
                numbers,
            )
            first += len(lines)
