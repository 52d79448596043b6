"""Turns each raw value into its standard form, or says what is wrong with it."""
