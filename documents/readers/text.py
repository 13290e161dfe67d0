"""Decode plain text, and give the output of every reader one form."""

import re
import unicodedata

import chardet

from documents.readers.errors import TOO_MUCH_TEXT, UnreadableFile
from documents.readers.limits import MAX_CHARACTERS

# What people's programs save. Offered every code page it knows, chardet reads a short German table as DOS Hebrew.
ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "utf-32-be", "utf-32-le"),
    *(f"cp{page}" for page in (850, 866, 874, 932, 949, *range(1250, 1259))),
    *("big5hkscs", "euc_jis_2004", "gb18030", "iso2022_jp_2", "iso8859-2", "koi8-r", "koi8-u", "mac-roman"),
)
COLOUR_CODES = re.compile(r"\x1b\[[0-9;]*m")
LINE_ENDS = re.compile(r"\r\n?|[\v\f\x85\u2028\u2029]")
INVISIBLE = re.compile(r"[\x00-\x08\x0e-\x1f\x7f-\x9f\xad\u200b\ud800-\udfff\ufeff\ufffe\uffff]")
NO_BREAK_SPACES = re.compile(r"[\xa0\u2007\u202f]")


def decode(data: bytes) -> str:
    # chardet takes lone carriage returns for proof of Mac Roman.
    lines = data if b"\n" in data else data.replace(b"\r", b"\n")
    encoding = chardet.detect(lines, max_bytes=len(data), prefer_superset=True, include_encodings=ENCODINGS)["encoding"]
    if encoding is None:
        raise UnreadableFile("This file looks like binary data rather than text, so save it again as UTF-8 text.")
    text = data.decode(encoding)
    if len(text) > MAX_CHARACTERS:
        raise UnreadableFile(TOO_MUCH_TEXT)
    return text


def clean_characters(text: str) -> str:
    text = LINE_ENDS.sub("\n", COLOUR_CODES.sub("", text))
    return unicodedata.normalize("NFC", NO_BREAK_SPACES.sub(" ", INVISIBLE.sub("", text)))


def tidy(text: str) -> str:
    text = "\n".join(line.rstrip() for line in clean_characters(text).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", text).strip("\n")
