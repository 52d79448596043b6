"""Partners' databases, read through SQLAlchemy."""
