# @summary Installs Masterfile, and runs its API and workers under systemd.
#
# Kafka, Cassandra and Elasticsearch are not managed here. A store setting left undefined keeps Masterfile's default.
#
# @param source What pip installs: a wheel or checkout on the node, or a git URL with a tag. A new value upgrades.
# @param packages System packages that the installation needs.
# @param constraints The path of the release's requirements.lock on the node.
# @param python A Python interpreter, 3.14 or newer.
# @param backend Where the records are kept.
# @param api Whether this node serves the API.
# @param api_host The address that the API listens on. It speaks plain HTTP, so put a TLS proxy in front.
# @param api_port The port that the API listens on.
# @param api_workers The number of API processes.
# @param workers The number of pipeline workers. On the embedded back end the API runs the only one.
# @param namespace The topic prefix, keyspace and index name.
# @param kafka_servers Brokers, as host:port.
# @param kafka_partitions Partitions of a new topic.
# @param kafka_replicas Replicas of a new topic.
# @param kafka_tls Whether to reach Kafka over TLS.
# @param kafka_ca_file The certificate authority of the brokers.
# @param kafka_username The SASL user.
# @param kafka_password That user's password.
# @param kafka_sasl_mechanism How that user logs in.
# @param cassandra_hosts Contact points.
# @param cassandra_port Their client port.
# @param cassandra_replicas Replicas of a new keyspace.
# @param cassandra_tls Whether to reach Cassandra over TLS.
# @param cassandra_ca_file The certificate authority of the nodes.
# @param cassandra_username The role to log in as.
# @param cassandra_password That role's password.
# @param search_url The address of Elasticsearch.
# @param search_ca_file Its certificate authority.
# @param search_username The user to log in as.
# @param search_password That user's password.
# @param extra_settings Further MASTERFILE_* variables.
class masterfile (
  String[1]                                                  $source,
  Array[String[1]]                                           $packages,
  Optional[Pattern[/\A\//]]                                  $constraints          = undef,
  Pattern[/\A\//]                                            $python               = '/usr/local/bin/python3.14',
  Enum['embedded', 'cluster']                                $backend              = 'embedded',
  Boolean                                                    $api                  = true,
  Pattern[/\A[\w.:-]+\z/]                                    $api_host             = '127.0.0.1',
  Integer[1024, 65535]                                       $api_port             = 8000,
  Integer[1]                                                 $api_workers          = 1,
  Integer[0, 16]                                             $workers              = 0,
  Optional[String[1]]                                        $namespace            = undef,
  Optional[Array[Pattern[/\A[^\s,]+:\d+\z/], 1]]             $kafka_servers        = undef,
  Optional[Integer[1]]                                       $kafka_partitions     = undef,
  Optional[Integer[1]]                                       $kafka_replicas       = undef,
  Optional[Boolean]                                          $kafka_tls            = undef,
  Optional[Pattern[/\A\//]]                                  $kafka_ca_file        = undef,
  Optional[String[1]]                                        $kafka_username       = undef,
  Optional[Sensitive[String[1]]]                             $kafka_password       = undef,
  Optional[Enum['PLAIN', 'SCRAM-SHA-256', 'SCRAM-SHA-512']]  $kafka_sasl_mechanism = undef,
  Optional[Array[Pattern[/\A[^\s,]+\z/], 1]]                 $cassandra_hosts      = undef,
  Optional[Integer[1, 65535]]                                $cassandra_port       = undef,
  Optional[Integer[1]]                                       $cassandra_replicas   = undef,
  Optional[Boolean]                                          $cassandra_tls        = undef,
  Optional[Pattern[/\A\//]]                                  $cassandra_ca_file    = undef,
  Optional[String[1]]                                        $cassandra_username   = undef,
  Optional[Sensitive[String[1]]]                             $cassandra_password   = undef,
  Optional[Pattern[/\Ahttps?:\/\//]]                         $search_url           = undef,
  Optional[Pattern[/\A\//]]                                  $search_ca_file       = undef,
  Optional[String[1]]                                        $search_username      = undef,
  Optional[Sensitive[String[1]]]                             $search_password      = undef,
  Hash[Pattern[/\AMASTERFILE_[A-Z0-9_]+\z/], ScalarData]     $extra_settings       = {},
) {
  if $backend == 'cluster' {
    ['kafka_servers', 'cassandra_hosts', 'search_url'].each |$address| {
      unless getvar($address) { fail("The cluster back end needs masterfile::${address}") }
    }
    ['kafka', 'cassandra', 'search'].each |$store| {
      if getvar("${store}_username") and !getvar("${store}_password") {
        fail("masterfile::${store}_username needs masterfile::${store}_password")
      }
    }
  } elsif $workers > 0 or !$api {
    fail('On the embedded back end the API runs the only worker: keep masterfile::api true and masterfile::workers 0')
  }

  $home = '/var/lib/masterfile'
  $environment_file = '/etc/masterfile/environment'
  # Each release has a folder of its own, so an upgrade never changes files under a running process.
  $release = "/opt/masterfile/${sha256("${source} ${constraints} ${python}")[0, 12]}"

  contain masterfile::install
  contain masterfile::config
  contain masterfile::service

  Class['masterfile::install'] -> Class['masterfile::config'] ~> Class['masterfile::service']
}
