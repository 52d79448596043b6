"""Streams rows out of files and request bodies."""
