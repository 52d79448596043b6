"""Which records are the same practitioner. No I/O to a log, store or index."""
