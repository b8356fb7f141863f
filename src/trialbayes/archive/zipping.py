"""Zip files whose bytes depend on their contents alone."""

import io
import shutil
import stat
from collections.abc import Mapping
from pathlib import Path
from typing import IO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

Content = Path | bytes


def content_of(content: Content) -> bytes:
    return content.read_bytes() if isinstance(content, Path) else content


def size_of(content: Content) -> int:
    return content.stat().st_size if isinstance(content, Path) else len(content)


def mode_of(content: Content) -> int:
    """A rule may run a script by its name alone."""
    with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as stream:
        return 0o755 if stream.read(2) == b"#!" else 0o644


def write_zip(target: Path | IO[bytes], files: Mapping[str, Content]) -> None:
    """In the order given, with no date, owner or permission of this machine."""
    with ZipFile(target, "w") as zipped:
        for name, content in files.items():
            member = ZipInfo(name)
            member.compress_type, member.create_system, member.external_attr = (
                ZIP_DEFLATED,
                3,
                (stat.S_IFREG | mode_of(content)) << 16,
            )
            member.file_size = size_of(content)
            with zipped.open(member, "w") as stream:
                if isinstance(content, Path):
                    with content.open("rb") as source:
                        shutil.copyfileobj(source, stream)
                else:
                    stream.write(content)
