"""The cluster's Rows, in Cassandra at quorum."""
