"""Spell out the xlsx cells whose format office-oxide ignores: it reads 07:40 as 0.3194, and the code 00815 as 815."""

import io
import re
import zipfile
from collections.abc import Callable
from functools import partial
from xml.etree import ElementTree

Spelling = Callable[[float], str]

STYLES = "xl/styles.xml"
BUILT_IN = {"18": "h:mm", "19": "h:mm:ss", "20": "h:mm", "21": "h:mm:ss", "45": "mm:ss", "46": "[h]:mm:ss"}
DECORATION = re.compile(r'\[\$-[^\]]*\]|AM/PM|;@$|[\\"]', re.IGNORECASE)
CLOCK = re.compile(r"(\[h+\]|h+):mm?(:ss)?|mm?:ss", re.IGNORECASE)
PADDED = re.compile(r"0[0 -]*0")
NUMBER_CELL = re.compile(
    rb"<(?P<tag>(?:\w+:)?c)(?P<attributes> [^<>]*+)(?<!/)>"
    rb"(?:<(?:\w+:)?f\b[^<>]*+>(?:[^<>]*+</(?:\w+:)?f>)?)?"
    rb"<(?P<value_tag>(?:\w+:)?v)>(?P<value>\d++\.?\d*+(?:[eE]-\d+)?)</(?P=value_tag)>"
)
STYLE = re.compile(rb' s="(\d+)"')
DAY_SECONDS = 86_400


def spell_out_cells(workbook: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(workbook)) as source:
        spellings = _spellings(source.read(STYLES)) if STYLES in source.namelist() else {}
        if not spellings:
            return workbook
        output = io.BytesIO()
        with zipfile.ZipFile(output, "w") as copy:
            for name in source.namelist():
                part = source.read(name)
                is_sheet = name.startswith("xl/worksheets/")
                copy.writestr(name, NUMBER_CELL.sub(partial(_spell, spellings), part) if is_sheet else part)
    return output.getvalue()


def _spellings(styles: bytes) -> dict[int, Spelling]:
    root = ElementTree.fromstring(styles)
    custom = {entry.get("numFmtId", ""): entry.get("formatCode", "") for entry in root.iterfind("{*}numFmts/*")}
    codes = BUILT_IN | custom
    spellings: dict[int, Spelling] = {}
    for index, style in enumerate(root.iterfind("{*}cellXfs/*")):
        code = DECORATION.sub("", codes.get(style.get("numFmtId", ""), "")).strip().lower()
        if CLOCK.fullmatch(code):
            spellings[index] = partial(_clock, code)
        elif PADDED.fullmatch(code):
            spellings[index] = partial(_padded, code)
    return spellings


def _spell(spellings: dict[int, Spelling], cell: re.Match[bytes]) -> bytes:
    attributes = cell["attributes"].replace(b' t="n"', b"")
    style = STYLE.search(attributes)
    spelling = spellings.get(int(style[1])) if style else None
    if spelling is None or b' t="' in attributes:  # Under another type, the value is no number.
        return cell[0]
    text = spelling(float(cell["value"])).encode()
    return b'<%b%b t="str"><%b>%b</%b>' % (cell["tag"], attributes, cell["value_tag"], text, cell["value_tag"])


def _clock(code: str, days: float) -> str:
    minutes, seconds = divmod(round(days * DAY_SECONDS), 60)
    if code.startswith("m"):
        return f"{minutes:02}:{seconds:02}"
    hours, minutes = divmod(minutes, 60)
    is_duration = code.startswith("[")
    return f"{hours if is_duration else hours % 24:02}:{minutes:02}" + (f":{seconds:02}" if "s" in code else "")


def _padded(code: str, number: float) -> str:
    places = code.count("0")
    digits = f"{int(number + 0.5):0{places}}"
    return digits[:-places] + code.replace("0", "{}").format(*digits[-places:])
