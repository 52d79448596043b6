"""The stages, in order: intake, ingest, link, group, publish."""
