"""A small file for each reader, ways to damage it, and what must hold of whatever comes of that."""

import io
import json
import re
import traceback
import zipfile
from functools import cache

from banks.errors import Refusal
from documents.folders import Entry
from documents.readers.errors import UnreadableFile
from documents.splitting import pack, split_statements
from documents.zips import unpack
from tests.documents.readers import files
from tests.documents.readers.files import printed, printed_table, run
from tests.documents.readers.reading import read_here

ROWS = [
    ["Fees"],
    [],
    ["Port", "2025", "", "Note"],
    ["", "Plan", "Actual", ""],
    ["Vik", "1", "2.5", "late"],
    [],
    ["Van", "Litres"],
    ["Transit", "61"],
]
TABLE = [row for row in ROWS if len(row) == 4]
HTML = """<title>T</title><style>.u{vertical-align:super}</style><nav><a href=/>Home</a></nav><main><h1>Fees</h1>
<p>10<sup>5</sup> <s>old</s> <span class=u>2</span> <input type=checkbox checked>
<ol start=3 type=i><li value=7>a<ul><li>b</ol>
<dl><dt>x<dd>y</dl><p><b>Title</b></p><table><tr><th rowspan=2>P<th colspan=2>2025<tr><th>A<th>B<tr><td>V<td>1<td>
<table><tr><td>n<td>m</table></table><pre>code</pre></main>"""
DATA = {
    "port": {"code": "NO", "tags": ["a", 1]},
    "boats": [{"name": "Tern", "log": "One.\nTwo.", "crew": [{"id": None}]}],
}
ODF_TABLE = """<table:table table:name="S"><table:table-column table:number-columns-repeated="2"/><table:table-row>
<table:table-cell table:number-rows-spanned="2"><text:p>Port</text:p></table:table-cell><table:table-cell
office:date-value="2025-03-15" table:number-columns-repeated="2"><office:annotation>
<text:p>c</text:p></office:annotation>
<text:p>x</text:p></table:table-cell></table:table-row><table:table-row table:number-rows-repeated="2">
<table:covered-table-cell/><table:table-cell><text:p>1</text:p></table:table-cell></table:table-row></table:table>"""
ODF_TEXT = f"""<text:h text:outline-level="2">H</text:h><text:soft-page-break/>
<text:list text:style-name="L"><text:list-item
text:start-value="3"><text:p>a<text:note><text:note-citation>1</text:note-citation><text:note-body><text:p>n</text:p>
</text:note-body></text:note></text:p><text:list><text:list-item><text:p>b</text:p></text:list-item></text:list></text:list-item>
</text:list><drawing:frame><drawing:text-box><text:p>f</text:p></drawing:text-box></drawing:frame>{ODF_TABLE}"""
ODF_STYLES = """<text:list-style style:name="L"><text:list-level-style-number text:level="1" style:num-format="I"
text:display-levels="2"/></text:list-style>"""
NUMBERS = [b"0", b"-1", b"1", b"2", b"9", b"255", b"99999", b"4294967296", b"1e308", b"0.0001", b"", b"x"]
INSERTS = [*map(str.encode, "\n|\"'<>{}[]\\:#-\t\0\ufdd0é港ل█"), b"\n\n", b"```", b"\x1b[", b"&#0;", b"\xff"]
PIECE = re.compile(rb"<([\w:]+)[^<>]*/>|<([\w:]+)[^<>]*>[^<>]*</\2>| [\w:-]+=\"[^\"]*\"")


def _word():
    numbered = '<w:p><w:pPr><w:numPr><w:ilvl w:val="1"/><w:numId w:val="1"/></w:numPr></w:pPr>'
    marks = '<w:r><w:footnoteReference w:id="1"/><w:commentReference w:id="1"/><w:br w:type="page"/></w:r>'
    box = (
        '<w:r><w:fldChar w:fldCharType="begin"><w:ffData><w:checkBox>'
        '<w:default w:val="1"/></w:checkBox></w:ffData></w:fldChar></w:r>'
    )
    level = '<w:lvl w:ilvl="1"><w:start w:val="3"/><w:numFmt w:val="lowerRoman"/><w:lvlText w:val="%1.%2"/></w:lvl>'
    return files.docx(
        numbered + run("5", '<w:vertAlign w:val="superscript"/>') + marks + "</w:p>",
        (
            '<w:r><w:drawing><d:relIds r:dm="diagramData"/></w:drawing>'
            "</w:r><w:del><w:r><w:delText>x</w:delText></w:r></w:del>"
        ),
        [*TABLE, [("Wide", '<w:gridSpan w:val="2"/><w:vMerge w:val="restart"/>'), box]],
        '<w:sectPr><w:headerReference w:type="default" r:id="header"/></w:sectPr>',
        header=f'<w:p><w:fldSimple w:instr="PAGE">{run("1")}</w:fldSimple>{run("Ref")}</w:p>',
        numbering=(
            f'<w:abstractNum w:abstractNumId="0">{level}</w:abstractNum>'
            '<w:num w:numId="1"><w:abstractNumId w:val="0"/></w:num>'
        ),
        footnotes=f'<w:footnote w:id="1"><w:p>{run("Note")}</w:p></w:footnote>',
        comments=f'<w:comment w:id="1" w:author="T"><w:p>{run("Why")}</w:p></w:comment>',
        diagramData=files.smart_art(("A", 0), ("B", 1)),
    )


def _pdf():
    columns = "".join(
        printed(x, 400 - 14 * at, "and the words of this column run on, tax-") for x in (56, 310) for at in range(4)
    )
    page = printed(56, 810, "Page 1 of 2", 8) + printed(56, 780, "Title", 18) + printed_table(TABLE, ruled=True)
    page += printed_table(TABLE, top=600) + columns + printed(56, 200, "Name:") + printed(300, 100, "ab", font="U")
    field = "/Subtype /Widget /FT /Tx /T (f) /Rect [120 196 200 212] /V (Ana)"
    return files.drawn_pdf(page, printed_table(TABLE), annotations=[field], glyphs={"a": "لا", "b": "م"})


def _workbook(book):
    book.worksheets()[0].merge_range("B3:C3", "2025")
    book.worksheets()[0].write_comment("A5", "Note")
    book.worksheets()[0].set_column(5, 6, options={"hidden": True})


SEEDS = {
    "pdf": _pdf,
    "jpg": lambda: files.saved(files.picture("Port    Fee\nVik       12", size=(260, 140)), "JPEG"),
    "docx": _word,
    "pptx": lambda: files.slides(("Plan", "Mend it."), ("Fees", TABLE)),
    "xlsx": lambda: files.xlsx(_workbook, Fees=[*ROWS, [(0.3, "hh:mm"), (2.25, "# ?/?"), (5, "0.0%"), True]]),
    "xls": lambda: files.xls([*ROWS, [(0.3, "hh:mm")]]),
    "doc": lambda: files.doc("Zoë came.", "She left."),
    "ppt": lambda: files.ppt("Zoë mends the pier."),
    "odt": lambda: files.opendocument("text", ODF_TEXT, ODF_STYLES, "<style:header><text:p>H</text:p></style:header>"),
    "ods": lambda: files.opendocument("spreadsheet", ODF_TABLE),
    "odp": lambda: files.opendocument("presentation", f"<drawing:page>{ODF_TEXT}</drawing:page>"),
    "rtf": lambda: (
        rb"{\rtf1{\header H {\field{\*\fldinst PAGE}{\fldrslt 1}}}10{\super 5}{\*\annotation c}{\deleted x}\par"
        rb"\trowd\cellx20\cellx40\intbl a\cell b\cell\row\pard{\field{\*\fldinst FORMCHECKBOX{\*\formfield\ffres1}}}}"
    ),
    "epub": lambda: files.epub("Tides", HTML, "<p>Two</p>"),
    "html": HTML.encode,
    "eml": lambda: (
        files.email(
            "Hi.\n\n---- Forwarded message ----\nFrom: Tom <t@example.org>\nDate: 3 Mar 2025 09:00\n\n> old",
            "Re: x",
            attachments={"a.csv": b"a,b\n1,2"},
        ).replace(b"base64", b"8bit", 1)
        + b"\nOn 3 Mar, Tom wrote:\n> old"
    ),
    "csv": lambda: files.delimited(ROWS, ";"),
    "json": lambda: json.dumps(
        {**DATA, "messages": [{"from": "Ana", "ts": "1742032800", "text": ["Hi"]}, 1, {}, {}]}
    ).encode(),
    "yaml": lambda: (
        b"base: &b {code: NO}\nboats:\n- <<: *b\n  log: |\n    One.\n    Two.\n- [1, [2]]\n---\nx: !Ref y\n"
    ),
    "toml": lambda: b'day = 2025-03-15\n[port]\ndepth = 7.5\ntags = ["a", 1]\n[[boats]]\nname = "Tern"\n',
    "xml": lambda: b'<port xmlns="urn:x"><boat id="1"><crew>Zo</crew><p>a <b>b</b></p></boat><boat id="2"/></port>',
    "rst": lambda: (
        b"Fees\n====\n\n:func:`a` [1]_\n\n.. note:: b\n   :x: y\n\n   c\n\n.. code:: sh\n\n   d\n\n== ==\nA  B\n== ==\n"
    ),
    "mdx": lambda: b'import A from "a"\n\n# H\n\n<Note title="t" x={{a: 1}}>b</Note> {/* c */}\n\n```js\n<A />\n```\n',
    "ipynb": lambda: json.dumps(
        {
            "metadata": {"language_info": {"name": "python"}},
            "cells": [{"cell_type": "code", "source": ["x"], "outputs": [{"text": ["1"]}, {"ename": "E"}]}],
        }
    ).encode(),
    "py": lambda: b"import os\n\n\ndef f():\n" + b"    x = 1  # and a comment on it\n\n" * 30,
    "log": lambda: b"10:00 \x1b[31mERROR\x1b[0m: lost\nTraceback (most recent call last):\n  File x\nKeyError: 1\n",
    "vtt": lambda: (
        b"WEBVTT\n\nNOTE x\n\n1\n00:01.000 --> 00:02.000\n<v Ana>Hi\n\n00:02.000 --> 00:03.000\nHi\nthere &amp;\n"
    ),
    "zip": lambda: files.zipped(
        {"a/b.md": "One", "../c.txt": "Two", ".git/x": "", "in.zip": files.zipped({"d.md": "Three"})}
    ),
}


@cache
def seed(extension):
    return SEEDS[extension]()


def damaged(extension, random):
    """The seed with a few changes. Those to a zipped format are mostly made inside, or few would get past the zip."""
    data = seed(extension)
    if not data.startswith(b"PK") or extension == "zip" or random.random() < 0.05:
        return _changed(data, random)
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    name = random.choice([name for name in members if not re.search("theme|Layout|Master|Props", name)])
    return files.zipped(members | {name: _changed(members[name], random)})


def _changed(data, random):
    for _ in range(random.choice([1, 1, 2, 5])):
        start = random.randrange(len(data) + 1)
        end, way = start + random.choice([0, 1, 4, 30]), random.random()
        found = list((PIECE if way < 0.3 else re.compile(rb"-?\d+(?:\.\d+)?")).finditer(data)) if way < 0.6 else []
        if found:
            start, end = (piece := random.choice(found)).span()
            new = piece[0] * random.choice([0, 0, 2, 40]) if way < 0.3 else random.choice(NUMBERS)
        elif data.startswith((b"\xd0\xcf", b"PK", b"\xff\xd8")):  # These count their bytes.
            new = random.randbytes(len(data[start:end]))
        else:
            new = random.choice([b"", data[start:end] * 3, *INSERTS])
        data = data[:start] + new + data[end:]
    return data


def outcome(extension, data):
    """Return "read" or "refused". Raise if our own code trips, which would call a readable file damaged."""
    try:
        if extension == "zip":
            for entry in unpack(Entry("a.zip", len(data), lambda: data)):
                assert ".." not in entry.path.split("/") or entry.skipped
                assert len(entry.read()) <= entry.size
            return "read"
        text, places = read_here(f"a.{extension}", data)
    except (UnreadableFile, Refusal):
        return "refused"
    except BaseException as error:  # A library's error is reported as damage, and a Rust panic is no Exception.
        frame = traceback.extract_tb(error.__traceback__)[-1]
        is_ours = "/documents/" in frame.filename and not type(error).__module__.startswith(
            ("anydoc", "pyo3", "lxml", "zlib")
        )
        if is_ours or extension == "zip" or isinstance(error, KeyboardInterrupt | TimeoutError | MemoryError):
            raise
        return "refused"
    assert not re.search("[\0\ufdd0\ufdd1]", text.encode().decode())
    assert [place.start for place in places] == sorted(place.start for place in places)
    assert "".join(piece.source for piece in pack(text, split_statements(text, 3000), 3000)) == text
    return "read"
