"""The golden record of a group of records. No I/O to a log, store or index."""
