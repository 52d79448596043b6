"""Limits on what senders bring. docs/api.md states them."""

BODY_BYTES = 10 * 1024 * 1024
BODY_RECORDS = 50_000
RECORD_BYTES = 64 * 1024
RECORD_DEPTH = 8
RECORD_ID_LENGTH = 200
VALUE_LENGTH = 500
# A longer line could not be kept whole as a dead letter, so its file is refused.
LINE_LENGTH = 2 * 1024 * 1024
# Of any one kind, such as licences or phones, in one record.
VALUES_PER_FIELD = 100
BACKLOG_RECORDS = 2_000_000
IDEMPOTENCY_KEY_LENGTH = 255
