"""The Log, Store and Index interfaces, and a folder for each back end."""
