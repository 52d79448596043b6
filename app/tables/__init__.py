"""Faust tables: running state that can be rebuilt. No record of truth lives here."""
