# The single node of docker-compose.yml. Whatever is not named here has Cassandra's built-in value.
cluster_name: masterfile
partitioner: org.apache.cassandra.dht.Murmur3Partitioner
endpoint_snitch: SimpleSnitch
num_tokens: 16
storage_compatibility_mode: NONE

# The node has no peers, so the port for them, which asks for no password, stays inside the container.
listen_address: 127.0.0.1
seed_provider:
  - class_name: org.apache.cassandra.locator.SimpleSeedProvider
    parameters:
      - seeds: 127.0.0.1
rpc_address: 0.0.0.0
broadcast_rpc_address: cassandra

authenticator: PasswordAuthenticator
authorizer: CassandraAuthorizer

# The usual periodic mode confirms a write up to ten seconds before it is on disk.
commitlog_sync: batch
# Writes that wait together share one sync.
concurrent_writes: 128
paxos_variant: v2

# Many keys share a partition, and a read goes through one whole block of this index for each.
column_index_size: 2KiB
sstable:
  selected_format: bti

# Small batches across partitions are deliberate. The 50 KiB failure limit stays as shipped.
batch_size_warn_threshold: 50KiB
unlogged_batch_across_partitions_warn_threshold: 1000
