---
masterfile::source: /srv/practitioner_masterfile-1.0-py3-none-any.whl
