"""The cluster's Index, in Elasticsearch or OpenSearch."""
