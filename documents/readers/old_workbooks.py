"""Save an xls workbook again as xlsx, so that both kinds have their numbers formatted by the same code."""

import io
from functools import cache

import xlrd
import xlsxwriter

from documents.readers.errors import DAMAGED, ENCRYPTED, UnreadableFile


def as_xlsx(data: bytes) -> bytes:
    try:
        old = xlrd.open_workbook(
            file_contents=data,
            logfile=io.StringIO(),  # its warnings may quote the file
            formatting_info=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,  # the name for a harmless slip that some exporters make
        )
    except xlrd.XLRDError as error:
        raise UnreadableFile(ENCRYPTED if "encrypted" in str(error) else DAMAGED) from error
    output = io.BytesIO()
    with xlsxwriter.Workbook(output, {"in_memory": True, "date_1904": bool(old.datemode)}) as new:

        @cache
        def number_format(style: int) -> object:
            key = old.xf_list[style].format_key if style < len(old.xf_list) else 0
            # A built-in format that depends on the locale has only its number.
            return new.add_format({"num_format": old.format_map[key].format_str or key}) if key else None

        for sheet in old.sheets():
            copy = new.add_worksheet()
            copy.name = sheet.name  # set afterwards, since exporters give names that xlsxwriter would refuse
            for row, cells in enumerate(sheet.get_rows()):
                for column, cell in enumerate(cells):
                    match cell.ctype:
                        case xlrd.XL_CELL_NUMBER | xlrd.XL_CELL_DATE:
                            copy.write_number(row, column, cell.value, number_format(cell.xf_index))
                        case xlrd.XL_CELL_TEXT:
                            copy.write_string(row, column, cell.value)
                        case xlrd.XL_CELL_BOOLEAN:
                            copy.write_boolean(row, column, cell.value)
                        case xlrd.XL_CELL_ERROR:
                            copy.write_string(row, column, xlrd.error_text_from_code.get(cell.value, "#N/A"))
    return output.getvalue()
