# The whole stack on one machine. docs/deployment.md says how to set the four passwords it needs.

x-application: &application
  build: .
  init: true
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  tmpfs:
    - /tmp
    - /var/lib/masterfile:uid=10001,gid=10001
  volumes:
    - activity:/var/lib/masterfile-activity
  networks: [stores]
  environment:
    MASTERFILE_BACKEND: cluster
    MASTERFILE_ACTIVITY_STORE: /var/lib/masterfile-activity
    MASTERFILE_KAFKA_SERVERS: kafka:9092
    MASTERFILE_KAFKA_USERNAME: masterfile
    MASTERFILE_KAFKA_PASSWORD: ${KAFKA_PASSWORD:?set it in .env}
    MASTERFILE_CASSANDRA_HOSTS: cassandra
    MASTERFILE_CASSANDRA_USERNAME: masterfile
    MASTERFILE_CASSANDRA_PASSWORD: ${CASSANDRA_PASSWORD:?set it in .env}
    MASTERFILE_SEARCH_URL: http://search:9200
    MASTERFILE_SEARCH_USERNAME: elastic
    MASTERFILE_SEARCH_PASSWORD: ${SEARCH_PASSWORD:?set it in .env}

services:
  api:
    <<: *application
    command: [serve, --host, 0.0.0.0, --port, "8000", --workers, "${API_WORKERS:-2}"]
    restart: unless-stopped
    stop_grace_period: 30s
    networks: [stores, front]
    ports:
      - "127.0.0.1:${API_PORT:-8000}:8000"
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz', timeout=8)"]
      interval: 15s
      timeout: 10s
      start_period: 60s

  worker:
    <<: *application
    command: [worker]
    # A worker exits on anything unexpected, and counts on being started again.
    restart: unless-stopped
    stop_grace_period: 30s
    depends_on:
      init: {condition: service_completed_successfully}
    healthcheck:
      test: [CMD, masterfile, status, --check]
      interval: 60s
      timeout: 45s
      start_period: 90s

  init:
    <<: *application
    command: [init]
    depends_on:
      kafka: {condition: service_healthy}
      search: {condition: service_healthy}
      cassandra-roles: {condition: service_completed_successfully}

  cassandra-roles:
    <<: *application
    entrypoint: [python, /cassandra_roles.py, cassandra, "9042"]
    environment:
      CASSANDRA_ADMIN_PASSWORD: ${CASSANDRA_ADMIN_PASSWORD:?set it in .env}
      CASSANDRA_PASSWORD: ${CASSANDRA_PASSWORD:?set it in .env}
    volumes:
      - ./deploy/compose/cassandra_roles.py:/cassandra_roles.py:ro
    depends_on:
      cassandra: {condition: service_healthy}

  kafka:
    image: apache/kafka:4.4.0
    restart: unless-stopped
    stop_grace_period: 60s
    networks: [stores]
    volumes:
      - kafka:/var/lib/kafka/data
    environment:
      CLUSTER_ID: bWFzdGVyZmlsZS1zdGFjaw
      KAFKA_HEAP_OPTS: -Xms512m -Xmx512m
      KAFKA_NODE_ID: "1"
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LOG_DIRS: /var/lib/kafka/data
      # Only CLIENT can be reached from outside the container, and it asks for the password.
      KAFKA_LISTENERS: CLIENT://:9092,CONTROLLER://127.0.0.1:9093,LOCAL://127.0.0.1:9094
      KAFKA_ADVERTISED_LISTENERS: CLIENT://kafka:9092,LOCAL://127.0.0.1:9094
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CLIENT:SASL_PLAINTEXT,CONTROLLER:PLAINTEXT,LOCAL:PLAINTEXT
      KAFKA_INTER_BROKER_LISTENER_NAME: LOCAL
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@127.0.0.1:9093
      KAFKA_SASL_ENABLED_MECHANISMS: PLAIN
      KAFKA_LISTENER_NAME_CLIENT_PLAIN_SASL_JAAS_CONFIG: >-
        org.apache.kafka.common.security.plain.PlainLoginModule required
        user_masterfile="${KAFKA_PASSWORD:?set it in .env}";
      KAFKA_AUTO_CREATE_TOPICS_ENABLE: "false"
      # With no replica to fall back on, a write is durable only once it is on disk.
      KAFKA_LOG_FLUSH_INTERVAL_MESSAGES: "1"
      KAFKA_OFFSETS_RETENTION_MINUTES: "525600"
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_REPLICATION_FACTOR: "1"
      KAFKA_TRANSACTION_STATE_LOG_MIN_ISR: "1"
    healthcheck:
      test:
        - CMD-SHELL
        - KAFKA_HEAP_OPTS=-Xmx128m /opt/kafka/bin/kafka-topics.sh --bootstrap-server 127.0.0.1:9094 --list
      interval: 20s
      timeout: 20s
      start_period: 120s

  cassandra:
    image: cassandra:5.0.9
    restart: unless-stopped
    stop_grace_period: 60s
    networks: [stores]
    volumes:
      - cassandra:/var/lib/cassandra
      # Outside /etc/cassandra, whose files the image rewrites on every start.
      - ./deploy/compose/cassandra.yaml:/masterfile/cassandra.yaml:ro
    environment:
      MAX_HEAP_SIZE: 2G
      HEAP_NEWSIZE: 400M
      JVM_EXTRA_OPTS: -Dcassandra.config=file:///masterfile/cassandra.yaml -Dcassandra.superuser_setup_delay_ms=0
    healthcheck:
      # The client port opens last, and this needs no password.
      test: [CMD, bash, -c, "exec 3<>/dev/tcp/127.0.0.1/9042"]
      interval: 10s
      timeout: 5s
      start_period: 240s

  search:
    image: elasticsearch:8.19.21
    restart: unless-stopped
    stop_grace_period: 60s
    networks: [stores]
    volumes:
      - search:/usr/share/elasticsearch/data
    environment:
      ELASTIC_PASSWORD: ${SEARCH_PASSWORD:?set it in .env}
      ES_JAVA_OPTS: -Xms1g -Xmx1g
      discovery.type: single-node
      ingest.geoip.downloader.enabled: "false"
      xpack.security.enabled: "true"
      xpack.security.http.ssl.enabled: "false"
    healthcheck:
      test:
        - CMD-SHELL
        - curl -fsS -u "elastic:$$ELASTIC_PASSWORD" "http://127.0.0.1:9200/_cluster/health?wait_for_status=yellow&timeout=5s"
      interval: 10s
      timeout: 10s
      start_period: 180s

networks:
  front: {}
  stores:
    internal: true

volumes:
  activity: {}
  kafka: {}
  cassandra: {}
  search: {}
