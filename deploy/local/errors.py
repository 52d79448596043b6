class ServiceError(Exception):
    """Something the user must put right. The message says what."""
