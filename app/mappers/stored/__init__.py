"""What the store holds. Each is kept as JSON, so changing one changes the stored format: see docs/formats.md."""
