"""Faust agents. Each feeds a stage from a topic, and sends on what comes out."""
