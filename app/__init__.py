"""Masterfile: a real-time master record of healthcare practitioners."""
