"""Writes the invoices' CSV in another format: convert.py CSV FILE, whose extension says which."""

import csv
import gzip
import shutil
import sqlite3
import sys
import zipfile
from collections.abc import Iterator
from contextlib import closing
from html import escape
from pathlib import Path

import duckdb

NUMBER = "amount"
SCHEMAS = "http://schemas.openxmlformats.org"
MAIN = f'xmlns="{SCHEMAS}/spreadsheetml/2006/main"'
RELATIONS = f"{SCHEMAS}/officeDocument/2006/relationships"

Rows = Iterator[list[str]]


def to_xml(header: list[str], rows: Rows, path: Path) -> None:
    element = "<invoice>" + "".join(f"<{name}>{{}}</{name}>" for name in header) + "</invoice>"
    with path.open("w", encoding="utf-8") as out:
        out.write("<invoices>")
        out.writelines(element.format(*escape("\0".join(row)).split("\0")) for row in rows)
        out.write("</invoices>")


def to_xlsx(header: list[str], rows: Rows, path: Path) -> None:
    """As Excel does it: each cell names its place, and the text is in a table of its own."""
    strings = {name: index for index, name in enumerate(header)}
    number = header.index(NUMBER)
    letters = [chr(64 + n // 26).strip("@") + chr(65 + n % 26) for n in range(len(header))]
    cells = "".join(
        f'<c r="{it}{{0}}" t="s"><v>{{{n + 1}}}</v></c>' for n, it in enumerate(letters)
    )
    heading = f'<row r="{{0}}">{cells}</row>'
    line = heading.replace(f'"{letters[number]}{{0}}" t="s"', f'"{letters[number]}{{0}}"')

    def relations(**targets: str) -> str:
        each = [
            f'<Relationship Id="{kind}" Type="{RELATIONS}/{kind}" Target="{target}"/>'
            for kind, target in targets.items()
        ]
        start = f'<Relationships xmlns="{SCHEMAS}/package/2006/relationships">'
        return f"{start}{''.join(each)}</Relationships>"

    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as book:
        book.writestr(
            "[Content_Types].xml", f'<Types xmlns="{SCHEMAS}/package/2006/content-types"/>'
        )
        book.writestr("_rels/.rels", relations(officeDocument="xl/workbook.xml"))
        parts = relations(worksheet="worksheets/sheet1.xml", sharedStrings="sharedStrings.xml")
        book.writestr("xl/_rels/workbook.xml.rels", parts)
        sheets = '<sheets><sheet name="Invoices" sheetId="1" r:id="worksheet"/></sheets>'
        book.writestr(
            "xl/workbook.xml", f'<workbook {MAIN} xmlns:r="{RELATIONS}">{sheets}</workbook>'
        )
        with book.open("xl/worksheets/sheet1.xml", "w") as sheet:
            first = heading.format(1, *strings.values())
            sheet.write(f"<worksheet {MAIN}><sheetData>{first}".encode())
            for place, row in enumerate(rows, 2):
                values = [
                    text if column == number else strings.setdefault(text, len(strings))
                    for column, text in enumerate(row)
                ]
                sheet.write(line.format(place, *values).encode())
            sheet.write(b"</sheetData></worksheet>")
        texts = "".join(f"<si><t>{escape(text)}</t></si>" for text in strings)
        book.writestr("xl/sharedStrings.xml", f"<sst {MAIN}>{texts}</sst>")


def to_sqlite(header: list[str], rows: Rows, path: Path) -> None:
    columns = ", ".join(f"{name} {'real' if name == NUMBER else 'text'}" for name in header)
    with closing(sqlite3.connect(path)) as database, database:
        database.execute(f"create table invoices ({columns})")
        database.executemany(f"insert into invoices values ({','.join('?' * len(header))})", rows)


def main() -> None:
    given, made = map(Path, sys.argv[1:])
    if made.suffix == ".gz":
        with given.open("rb") as plain, gzip.open(made, "wb", compresslevel=6) as packed:
            shutil.copyfileobj(plain, packed)
    elif made.suffix == ".parquet":
        table = duckdb.read_csv(str(given), all_varchar=True)
        table.select(f"* replace ({NUMBER}::double as {NUMBER})").write_parquet(str(made))
    else:
        with given.open(encoding="utf-8", newline="") as lines:
            rows = csv.reader(lines)
            write = {".xml": to_xml, ".xlsx": to_xlsx, ".sqlite": to_sqlite}[made.suffix]
            write(next(rows), rows, made)


if __name__ == "__main__":
    main()
