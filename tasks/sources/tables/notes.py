"""What a reading says of the file as a whole, and of whatever it left out."""

from fangji.plumbing.messages import Message
from fangji.tasks.sources.tables.shape import Layout
from fangji.tasks.sources.tables.table import (
    TOTAL_ROW,
    Column,
    FileTable,
    listed,
)


def notes_on_the_file(table: FileTable) -> list[Message]:
    notes = []
    if table.encoding not in ("", "utf-8"):
        notes.append(Message("The text is in {encoding}.", encoding=table.encoding))
    if table.is_turned:
        notes.append(Message("Each column is a prescription, so the table is read with its columns as rows."))
    elif not any(table.heads.values()):
        notes.append(Message("The columns go by number, and not by a header."))
    elif table.header_row > 1:
        notes.append(Message("The header is in row {row}, and what stands above it is not read.", row=table.header_row))
    return notes


def notes_on_the_rest(layout: Layout, unread: list[Column], emptied: int) -> list[Message]:
    table, notes = layout.table, []
    if totals := [row.number for row in table.rows if row.fault == TOTAL_ROW]:
        notes.append(Message("These rows are totals, and are left out: {rows}.", rows=listed(totals, len(totals))))
    if hidden := [row.number for row in layout.rows if row.number in table.hidden_rows]:
        notes.append(
            Message(
                "These rows are hidden in the sheet, and are read like the others: {rows}. "
                "To leave them out, delete them.",
                rows=listed(hidden, len(hidden)),
            )
        )
    if emptied:
        notes.append(Message("Cells such as nan, NULL or #N/A are read as empty ({count} of them).", count=emptied))
    if unread:
        notes.append(Message("These columns hold herbs too, and are not read: {columns}.", columns=layout.name(unread)))
    return notes
