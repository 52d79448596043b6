"""The back end for one machine: SQLite and tantivy in a data folder."""
