# @summary The settings file, and a `masterfile` command that uses it.
# @api private
class masterfile::config {
  $parameters = [
    'backend', 'namespace',
    'kafka_servers', 'kafka_partitions', 'kafka_replicas', 'kafka_tls', 'kafka_ca_file',
    'kafka_username', 'kafka_password', 'kafka_sasl_mechanism',
    'cassandra_hosts', 'cassandra_port', 'cassandra_replicas', 'cassandra_tls', 'cassandra_ca_file',
    'cassandra_username', 'cassandra_password',
    'search_url', 'search_ca_file', 'search_username', 'search_password',
  ]
  $named = Hash($parameters.map |$parameter| { ["MASTERFILE_${parameter.upcase}", getvar("masterfile::${parameter}")] })
  $settings = $masterfile::extra_settings + $named.filter |$variable, $value| { $value =~ NotUndef } + {
    'MASTERFILE_DATA' => "${masterfile::home}/data",
  }

  file { '/etc/masterfile':
    ensure => directory,
    owner  => 'root',
    group  => 'root',
    mode   => '0755',
  }

  # systemd reads this before it drops privileges, so the service account needs no access.
  file { $masterfile::environment_file:
    ensure    => file,
    owner     => 'root',
    group     => 'root',
    mode      => '0600',
    backup    => false,
    show_diff => false,
    content   => Sensitive(epp('masterfile/environment.epp', { 'settings' => $settings })),
  }

  file { '/usr/local/sbin/masterfile':
    ensure  => file,
    owner   => 'root',
    group   => 'root',
    mode    => '0755',
    content => epp('masterfile/command.epp'),
  }
}
