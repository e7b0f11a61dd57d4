"""A file's bytes: unpacked, told apart by format, and decoded if they are text."""

import codecs
import gzip
import io
import re
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from enum import Enum
from itertools import islice
from pathlib import Path, PurePosixPath

import charset_normalizer

from kmeans_toolkit.errors import InputError
from kmeans_toolkit.reading.bundled import BUNDLED
from kmeans_toolkit.reading.limits import check_bytes

UNCHECKED_BYTES = 2**28  # unpacked at most, before the whole is known to be within the limit


class Format(Enum):
    """The formats that are read."""

    WORKBOOK = "a workbook"
    PARQUET = "a Parquet file"
    NUMPY = "a NumPy array"
    SPSS = "an SPSS file"
    STATA = "a Stata file"
    SAS = "a SAS file"
    SAS_TRANSPORT = "a SAS transport file"
    TEXT = "text"


_SIGNATURES = {
    Format.WORKBOOK: rb"PK\x03\x04|\xd0\xcf\x11\xe0",
    Format.PARQUET: rb"PAR1.*\x00",
    Format.NUMPY: rb"\x93NUMPY",
    Format.SPSS: rb"\$FL[23]@",
    Format.STATA: rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01",
    Format.SAS: rb"\x00{12}\xc2\xea\x81\x60",
    Format.SAS_TRANSPORT: rb"HEADER RECORD\*{7}LIB",
}
_UNPACK = "Unpack it, and give the table inside."
_EXPORT = "Export the table as CSV or Parquet."
_REFUSED = {  # a signature, what it is, and the way to a file that can be read
    rb"RD[XAB][23]\n|X\n\x00\x00\x00": ("an R data file", "In R, save the table with write.csv."),
    rb"\x80[\x02-\x05]": ("a Python pickle", "Load it if you trust it, and use to_parquet."),
    rb"ARROW1\x00|FEA1|\xff{4}": (
        "a Feather or Arrow file",
        "Give pandas.read_feather(FILE), or save that as Parquet.",
    ),
    rb"SQLite format 3\x00": (
        "an SQLite database",
        "Export a table: sqlite3 -header -csv FILE 'SELECT * FROM ...'.",
    ),
    rb".{8}DUCK@": ("a DuckDB database", "Export a table with COPY ... TO 'table.parquet'."),
    rb"\x00\x01\x00\x00Standard ": ("an Access database", _EXPORT),
    rb"MATLAB \d": ("a MATLAB file", "In MATLAB, save the table with writetable."),
    rb"\x89HDF|CDF[\x01\x02]": ("an HDF5 or NetCDF file", _EXPORT),
    rb"ORC[\x00-\x08\x0b-\x1f]|ORC\n.*\x00": ("an ORC file", _EXPORT),
    rb"Obj\x01": ("an Avro file", _EXPORT),
    rb".{40,80}SPSS PORT FILE": ("an SPSS portable file", "In SPSS, save it as .sav."),
    rb"%PDF-": ("a PDF document", "Copy its table into a spreadsheet, and save that."),
    rb"(?i)(\xef\xbb\xbf)?\s*<(!doctype html|html|table|\?xml)": (
        "an HTML or XML document",
        "Open it in a spreadsheet, and save it as .xlsx or CSV.",
    ),
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a": ("an image", "Use the quantize command for its colours."),
    rb"BZh\d1AY": ("a bzip2 archive", _UNPACK),
    rb"\xfd7zXZ": ("an xz archive", _UNPACK),
    rb"\x28\xb5\x2f\xfd": ("a Zstandard archive", _UNPACK),
    rb"7z\xbc\xaf": ("a 7-Zip archive", _UNPACK),
    rb"Rar!\x1a": ("a RAR archive", _UNPACK),
    rb".{257}ustar": ("a tar archive", _UNPACK),
}
_DOCUMENTS = {  # zip files that hold no table, by one of their members
    "word/document.xml": "a Word document",
    "ppt/presentation.xml": "a PowerPoint presentation",
    "Index/Document.iwa": "a Numbers document",
}
_TABLES = re.compile(
    r"(?i).*\.([ct]sv|tab|txt|data?|xls[xmb]?|ods|parquet|(nd)?jsonl?|z?sav|dta|sas7bdat|xpt|arff|npy)(\.gz)?"
)
_ABOUT_A_TABLE = re.compile(
    r"(?i)(\.|__MACOSX/|.*/\.)|(.*/)?(read_?me|licen[cs]e|metadata|codebook)"
)
_HEAD_BYTES = 4_096


@contextmanager
def opening(kind: str) -> Iterator[None]:
    """Libraries raise all sorts of errors for a damaged file; users get one."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"The file cannot be read as {kind}. Save it again, or as CSV.") from error


def gunzip(data: bytes) -> bytes:
    """The content of a gzip file. A large one is measured before it is held."""
    with opening("a gzip file"), gzip.GzipFile(fileobj=io.BytesIO(data)) as file:
        blocks = list(islice(iter(lambda: file.read(2**22), b""), UNCHECKED_BYTES // 2**22))
        check_bytes(known := file.tell())
        while file.read(2**22):
            check_bytes(file.tell())
        if file.tell() > known:
            file.seek(known)
            blocks.append(file.read())
    return b"".join(blocks)


def unpacked(data: bytes, name: str) -> tuple[bytes, str]:
    """The content and name of a gzip file, or of a zip of one table. Others stay as they are."""
    if data.startswith(b"PK\x03\x04"):
        with opening("a workbook or a zip file"), zipfile.ZipFile(io.BytesIO(data)) as archive:
            if member := _table_in(archive):
                check_bytes(archive.getinfo(member).file_size)
                data, name = archive.read(member), member
    if data.startswith(b"\x1f\x8b"):
        return gunzip(data), name.removesuffix(".gz")
    return data, name


def _table_in(archive: zipfile.ZipFile) -> str | None:
    """The member that holds the table. None if the archive is a workbook."""
    members = archive.namelist()
    for member, kind in _DOCUMENTS.items():
        if member in members:
            raise InputError(f"The file is {kind}. Save its table as .xlsx or CSV.")
    if "mimetype" in members or any(member.startswith("xl/") for member in members):
        return None
    files = [m for m in members if not m.endswith("/") and not _ABOUT_A_TABLE.match(m)]
    tables = list(filter(_TABLES.fullmatch, files)) or files
    if len(tables) != 1:
        shown = ", ".join(repr(PurePosixPath(table).name) for table in tables[:3])
        raise InputError(
            f"The zip file holds {len(tables):,} tables{f', such as {shown}' * bool(tables)}. "
            "Unzip it, and give one file."
        )
    return tables[0]


def format_in(data: bytes) -> Format:
    """The format that a file's first bytes show. One that cannot be read is refused by name."""
    head = data[:_HEAD_BYTES]
    for kind, signature in _SIGNATURES.items():
        if re.match(signature, head, re.DOTALL):
            return kind
    for signature, (what, fix) in _REFUSED.items():
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"The file is {what}, which cannot be read as a table. {fix}")
    # Text has no control codes, except in UTF-16, where they come at every other byte.
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    if (
        not is_wide
        and len(re.findall(rb"[\x01-\x08\x0e-\x19]", head)) > max(2, len(head) / 50)
        and b"\0" in head
    ):
        raise InputError(f"The file is in a binary format that is not known. {_EXPORT}")
    return Format.TEXT


def to_text(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    """Text in UTF-8, without the marks that some programs put at its ends."""
    return _to_utf8(data, encoding, notes).removeprefix(codecs.BOM_UTF8).rstrip(b"\x1a")


def read_bytes(path: Path) -> bytes:
    """A file's bytes, unless there are too many."""
    try:
        check_bytes(path.stat().st_size)
        return path.read_bytes()
    except FileNotFoundError:
        raise InputError(
            f"There is no file {str(path)!r}. Give a table's path, or one of {', '.join(BUNDLED)}."
        ) from None
    except OSError as error:
        raise InputError(
            f"Cannot read {str(path)!r}: {error.strerror}. Give the path of a readable file."
        ) from None


def _to_utf8(data: bytes, encoding: str | None, notes: list[str]) -> bytes:
    if encoding is not None:
        try:
            return data.decode(encoding).encode()
        except (LookupError, ValueError):
            raise InputError(
                f"The file cannot be decoded as {encoding!r}. Set another encoding option."
            ) from None
    # Tables are not prose. Judged as such, valid UTF-8 with many − signs loses to Windows-1252.
    match = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, cp_isolation=["utf_8", "utf_16", "cp1252"]
    ).best()
    if match is None:
        raise InputError(
            "The file is not UTF-8, UTF-16 or Windows-1252 text. Set the encoding option."
        )
    if match.encoding == "cp1252":
        notes.append("The text was read as Windows-1252. If letters look wrong, set the encoding.")
    return data if match.encoding == "utf_8" else str(match).encode()
