"""Unpacks zip and gzip as streams, within the limits."""

import gzip
import io
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, BinaryIO

from app.errors import BadInput, TooLarge
from app.records import limits

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

_BUFFER = 256 * 1024
_ENCRYPTED = 0x41
_WORKBOOK_PARTS = frozenset({"xl/workbook.xml", "xl/workbook.bin", "content.xml"})


class Allowance:
    """What one file may unpack to, through all its layers together."""

    def __init__(self, packed: int) -> None:
        self._most = min(limits.UNPACKED_BYTES, max(limits.RATIO_FREE_BYTES, limits.UNPACKED_RATIO * packed))
        self._size = self._members = 0

    def spend(self, size: int, members: int = 0) -> None:
        self._size += size
        self._members += members
        if self._members > limits.ARCHIVE_MEMBERS:
            raise TooLarge(f"The archive has more than {limits.ARCHIVE_MEMBERS:,} members: split it")
        if self._size > self._most:
            raise TooLarge(
                f"The file unpacks to more than {self._most:,} bytes. The limit is {limits.UNPACKED_RATIO} times"
                f" its packed size, and {limits.UNPACKED_BYTES // 1024**3} GiB at most: unpack it first"
            )


@contextmanager
def _damage_named() -> Iterator[None]:
    try:
        yield
    except EOFError:
        raise BadInput("The archive is cut short: fetch it again") from None
    # A damaged directory can send zipfile to any offset, version or spelling.
    except (zipfile.BadZipFile, zlib.error, OSError, ValueError, NotImplementedError, OverflowError) as error:
        raise BadInput(f"The archive is damaged or cut short: fetch it again ({str(error)[:200]})") from None


class _Unpacked(io.RawIOBase):
    """What is read twice is paid for once."""

    def __init__(self, source: io.BufferedIOBase, allowance: Allowance, paid: int) -> None:
        self._source, self._allowance, self._paid = source, allowance, paid

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        with _damage_named():
            return self._source.seek(offset, whence)

    def tell(self) -> int:
        return self._source.tell()

    def readinto(self, buffer: WriteableBuffer) -> int:
        with _damage_named():
            size = self._source.readinto(buffer)
        if (unpaid := self.tell() - self._paid) > 0:
            self._paid += unpaid
            self._allowance.spend(unpaid)
        return size


def open_gzip(stream: BinaryIO, allowance: Allowance) -> BinaryIO:
    return io.BufferedReader(_Unpacked(gzip.GzipFile(fileobj=stream, mode="rb"), allowance, 0), _BUFFER)


class Zip:
    def __init__(self, stream: BinaryIO, allowance: Allowance) -> None:
        with _damage_named():
            self._archive = zipfile.ZipFile(stream)
        self._allowance = allowance
        entries = self._archive.infolist()
        self.is_workbook = any(entry.filename.replace("\\", "/") in _WORKBOOK_PARTS for entry in entries)
        # zipfile gives no more of a member than its stated size.
        allowance.spend(sum(entry.file_size for entry in entries), 0 if self.is_workbook else len(entries))
        files = (entry for entry in entries if not entry.filename.endswith("/"))
        self.members = sorted(files, key=lambda entry: entry.filename)

    def open(self, member: zipfile.ZipInfo) -> BinaryIO:
        if member.flag_bits & _ENCRYPTED:
            raise BadInput("It is encrypted: unpack it with its password first")
        # zipfile unpacks the other methods without a bound on memory, or not at all.
        if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise BadInput("It is packed by a method other than Deflate, such as Deflate64: unpack it first")
        with _damage_named():
            source = self._archive.open(member)
        assert isinstance(source, io.BufferedIOBase)
        return io.BufferedReader(_Unpacked(source, self._allowance, member.file_size), _BUFFER)
