"""Turn an uploaded file into text, or into page images for a vision model.

The readers and their libraries are imported by the child process alone, so this package is cheap to import.
"""

from collections.abc import Generator
from pathlib import PurePath

from documents.readers.errors import UnreadableFile
from documents.readers.limits import (
    MAX_BYTES,
    MAX_CHARACTERS,
    MAX_MEMORY_BYTES,
    MAX_PAGES,
    MAX_PIXELS,
    MAX_SCANNED_PAGES,
    MAX_SECONDS,
    MAX_STEP_SECONDS,
    MAX_UNPACKED_BYTES,
    megabytes,
)
from documents.readers.process import run_reader
from documents.readers.protocol import Job, OnProgress

__all__ = [
    "EXTENSIONS",
    "MAX_BYTES",
    "MAX_CHARACTERS",
    "MAX_MEMORY_BYTES",
    "MAX_PAGES",
    "MAX_PIXELS",
    "MAX_SCANNED_PAGES",
    "MAX_SECONDS",
    "MAX_STEP_SECONDS",
    "MAX_UNPACKED_BYTES",
    "PICTURED",
    "UnreadableFile",
    "check_file",
    "extension_of",
    "page_images",
    "read_text",
]

EXTENSIONS = ("pdf", "doc", "docx", "ppt", "pptx", "xls", "xlsx", "jpg", "jpeg", "png", "txt", "md", "csv")
PICTURED = ("pdf", "jpg", "jpeg", "png")


def extension_of(name: str) -> str:
    return PurePath(name).suffix.removeprefix(".").lower()


def check_file(name: str, size: int) -> None:
    """Refuse what can be refused without opening the file."""
    if extension_of(name) not in EXTENSIONS:
        raise UnreadableFile(f"This type of file cannot be read, so save it as one of {', '.join(EXTENSIONS)}.")
    if size > MAX_BYTES:
        raise UnreadableFile(f"This file is larger than {megabytes(MAX_BYTES)}, so split it and upload the parts.")


def read_text(name: str, data: bytes, on_progress: OnProgress) -> str:
    """The file's text. `on_progress(done, total)` is called about twice a second, and raises to cancel."""
    check_file(name, len(data))
    return b"".join(run_reader(Job.TEXT, extension_of(name), data, on_progress)).decode()


def page_images(name: str, data: bytes, on_progress: OnProgress) -> Generator[bytes, None, None]:
    """One upright JPEG for each page, drawn as it is asked for. Closing the generator ends the child process."""
    check_file(name, len(data))
    if extension_of(name) not in PICTURED:
        raise UnreadableFile("This type of file has no page images, so use standard extraction or save it as a PDF.")
    return run_reader(Job.IMAGES, extension_of(name), data, on_progress)
