---
# One machine, and no other servers.
masterfile::backend: embedded
masterfile::api_workers: 1
masterfile::workers: 0
