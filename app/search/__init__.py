"""What is searchable and what a query means, in terms that every index understands."""
