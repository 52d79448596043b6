---
masterfile::source: /srv/practitioner_masterfile-1.0-py3-none-any.whl
masterfile::constraints: /srv/requirements.lock
masterfile::kafka_servers: ["kafka-1.example:9093", "kafka-2.example:9093"]
masterfile::kafka_password: kafka-secret
masterfile::cassandra_hosts: [cassandra-1.example, cassandra-2.example]
masterfile::cassandra_password: cassandra-secret
masterfile::search_url: https://search.example:9200
masterfile::search_password: >-
  search-secret "b" $HOME `c` \d 'e' #f
