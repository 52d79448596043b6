"""What a record is, and how raw rows become one. No I/O to a log, store or index."""
