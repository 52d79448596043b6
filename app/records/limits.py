"""Limits on what senders bring. docs/api.md and docs/files.md state them."""

BODY_BYTES = 10 * 1024 * 1024
BODY_RECORDS = 50_000
RECORD_BYTES = 64 * 1024
RECORD_DEPTH = 8
RESOURCE_DEPTH = 32
RECORD_ID_LENGTH = 200
VALUE_LENGTH = 500
# A longer line could not be kept whole as a dead letter, so its file is refused.
LINE_LENGTH = 2 * 1024 * 1024
# Of any one kind, such as licences or phones, in one record.
VALUES_PER_FIELD = 100
BACKLOG_RECORDS = 2_000_000
IDEMPOTENCY_KEY_LENGTH = 255

# The national provider file unpacks to 11 GB, eleven times its packed size.
UNPACKED_BYTES = 64 * 1024**3
UNPACKED_RATIO = 200
# A small file may pack as well as it likes.
RATIO_FREE_BYTES = 64 * 1024**2
ARCHIVE_MEMBERS = 1000
ARCHIVE_DEPTH = 3
# A workbook is read whole. Its cells are those of the rectangles that its sheets use, empty or not.
WORKBOOK_BYTES = 256 * 1024**2
WORKBOOK_CELLS = 20_000_000
WORKBOOK_MEMORY = 2 * 1024**3
WORKBOOK_SECONDS = 300
# A JSON document is read whole too.
DOCUMENT_LENGTH = 128 * 1024**2
