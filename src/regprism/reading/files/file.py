"""A file on disk or on standard input, and what kind it is."""

import glob
import gzip
import io
import os
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from os import PathLike
from pathlib import Path
from typing import IO, Literal, cast

from regprism.errors import Fix, InputError
from regprism.prose import quoted

MAX_PIPED_BYTES = 1 << 30
_USUAL_COMPRESSION = 5
_START = 64  # bytes that show the kind

Kind = Literal["text", "gzip", "parquet", "workbook", "sav", "por", "dta", "sas7bdat", "xport"]
# Exports are often misnamed (tab-separated text as .xls), so the first bytes come first.
_SIGNATURES: dict[bytes, Kind] = {
    b"PAR1\x15": "parquet",
    b"PK\x03\x04": "workbook",
    b"\xd0\xcf\x11\xe0": "workbook",
    b"$FL2": "sav",
    b"$FL3": "sav",
    b"<stata_dta>": "dta",
    bytes(12) + b"\xc2\xea\x81\x60": "sas7bdat",
    b"HEADER RECORD*******LIB": "xport",
    b"\x1f\x8b": "gzip",
}
# What people open by mistake.
_NO_DATA = {
    rb"%PDF-": "a PDF",
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|II\*\0|MM\0\*|BM.{4}\0{4}|RIFF.{4}WEBP": "a picture",
    rb"\0\0\0.ftyp": "a picture or a film",
    rb"\{\\rtf": "a document",
}
_SUFFIXES: dict[str, Kind] = {
    ".parquet": "parquet",
    ".xlsx": "workbook",
    ".ods": "workbook",
    ".sav": "sav",
    ".zsav": "sav",
    ".por": "por",
    ".xpt": "xport",
    ".dta": "dta",
    ".sas7bdat": "sas7bdat",
}


@dataclass(frozen=True)
class FileSettings:
    """What the user says of a file."""

    decimal: str | None = None
    encoding: str | None = None
    sheet: str | int | None = None
    header_row: int | None = None
    date_format: str | None = None


@dataclass(frozen=True)
class File:
    name: str  # without the folders above it, for a report goes to other people
    content: Path | bytes
    kind: Kind
    size: int
    modified: int = 0  # nanoseconds

    def __str__(self) -> str:
        return f'"{self.name}"' if self.name else "Standard input"

    @property
    def plain_size(self) -> int:
        """Its bytes once unpacked, roughly."""
        return self.size * (_USUAL_COMPRESSION if self.kind == "gzip" else 1)

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        content = self.content
        with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
            yield cast(IO[bytes], gzip.GzipFile(fileobj=stream)) if self.kind == "gzip" else stream
        self.check_unchanged()

    def check_unchanged(self) -> None:
        """A file is read more than once, and every reading must see the same rows."""
        if isinstance(self.content, Path):
            now = self.content.stat()
            if (now.st_size, now.st_mtime_ns) != (self.size, self.modified):
                raise InputError(f"{self} changed while it was read. Wait until it is complete.")


def find_files(name: str | PathLike[str]) -> list[File]:
    """The file of that name, or else those that match it, or the Parquet files of a folder."""
    if str(name) == "-":
        return [_piped(sys.stdin.buffer)]
    try:
        return [_on_disk(path) for path in _paths(Path(name).expanduser())]
    except OSError as error:
        raise InputError(
            f'"{error.filename or name}" cannot be opened: {error.strerror}.'
        ) from error


def told_apart(files: list[File]) -> list[File]:
    """The files, named with the folders that they do not all share."""
    paths = [file.content.absolute() for file in files if isinstance(file.content, Path)]
    with suppress(ValueError):  # on other drives, or piped
        shared = os.path.commonpath([path.parent for path in paths])
        pairs = zip(files, paths, strict=True)
        return [replace(file, name=path.relative_to(shared).as_posix()) for file, path in pairs]
    return files


def _paths(path: Path) -> list[Path]:
    if path.is_dir():
        found = [part for part in path.rglob("*.parquet") if part.is_file()]
        if not found:
            raise InputError(f'"{path}" is a folder. Name a file, or a pattern such as "*.csv".')
    elif path.exists():
        return [path]
    else:
        found = [part for part in map(Path, _matching(path)) if part.is_file()]
    if not found:
        from difflib import get_close_matches

        near = get_close_matches(path.name, [other.name for other in path.parent.glob("*")], 2, 0.7)
        hint = f" Did you mean {quoted(near, joiner='or')}?" if near else ""
        raise InputError(f'There is no file "{path}".{hint}')
    # part.2 before part.10
    return sorted(found, key=lambda part: re.sub(r"\d+", lambda n: n[0].zfill(20), str(part)))


def _matching(pattern: Path) -> list[str]:
    """Brackets are part of a name, as in Survey [2024]. Only if none has them are they a choice."""
    folder = next((above for above in pattern.parents if above.is_dir()), Path())
    rest = str(pattern.relative_to(folder))
    for form in (rest.replace("[", "[[]"), rest):
        if found := glob.glob(os.path.join(glob.escape(str(folder)), form), recursive=True):
            return found
    return []


def _on_disk(path: Path) -> File:
    with path.open("rb") as stream:
        if not path.is_file():  # a named pipe can be read only once
            return _piped(stream)
        now = path.stat()
        kind = _kind(stream.read(_START), path.name)
        return File(path.name, path, kind, now.st_size, now.st_mtime_ns)


def _piped(stream: IO[bytes]) -> File:
    content = bytearray()
    while block := stream.read(1 << 20):
        content += block
        if len(content) > MAX_PIPED_BYTES:
            raise InputError(
                f"Piped input cannot be streamed, and this is over {MAX_PIPED_BYTES >> 20:,} MB. "
                "Save it as a CSV or Parquet file, and name that."
            )
    return File("", bytes(content), _kind(bytes(content[:_START]), ""), len(content))


def _kind(start: bytes, name: str) -> Kind:
    for signature, what in _NO_DATA.items():
        if re.match(signature, start, re.DOTALL):
            raise no_data_file(f'"{name}"' if name else "Standard input", f"it is {what}")
    if start.startswith(b"ASCII SPSS PORT FILE", 40):
        return "por"
    kinds = (kind for signature, kind in _SIGNATURES.items() if start.startswith(signature))
    return next(kinds, _SUFFIXES.get(Path(name).suffix.lower(), "text"))


def no_data_file(file: str, why: str, *fixes: Fix) -> InputError:
    return InputError(
        f"{file} is no data file: {why}. Data come as CSV, Excel, OpenDocument, SPSS, Stata, SAS "
        "or Parquet files.",
        *fixes,
    )
