---
# Secured as production is, but smaller. Addresses and passwords come from the site's own data.
masterfile::backend: cluster
masterfile::namespace: masterfile_staging
masterfile::api_workers: 2
masterfile::workers: 1

masterfile::kafka_tls: true
masterfile::kafka_username: masterfile_staging
masterfile::kafka_sasl_mechanism: SCRAM-SHA-512
masterfile::cassandra_tls: true
masterfile::cassandra_username: masterfile_staging
masterfile::search_username: masterfile_staging
