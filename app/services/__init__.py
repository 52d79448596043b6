"""What users can ask for. The command line and the REST API both call these."""
