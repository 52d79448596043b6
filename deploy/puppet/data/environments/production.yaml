---
# Addresses and passwords come from the site's own data. Without them the catalog does not compile.
masterfile::backend: cluster
masterfile::api_workers: 4
masterfile::workers: 4

masterfile::kafka_replicas: 3
masterfile::kafka_tls: true
masterfile::kafka_username: masterfile
masterfile::kafka_sasl_mechanism: SCRAM-SHA-512
masterfile::cassandra_replicas: 3
masterfile::cassandra_tls: true
masterfile::cassandra_username: masterfile
masterfile::search_username: masterfile
