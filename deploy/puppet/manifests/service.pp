# @summary The systemd units: set-up first, then the API and the workers.
# @api private
class masterfile::service {
  $units = {
    'masterfile-init'    => {
      'description' => 'Masterfile topics, keyspace and index',
      'arguments'   => 'init',
      'oneshot'     => true,
    },
    'masterfile-api'     => {
      'description' => 'Masterfile API',
      'arguments'   => "serve --host ${masterfile::api_host} --port ${masterfile::api_port} --workers ${masterfile::api_workers}",
    },
    'masterfile-worker@' => {
      'description' => 'Masterfile worker %i',
      'arguments'   => 'worker',
      'scratch'     => 'masterfile-worker-%i',
    },
  }

  $units.each |$unit, $values| {
    file { "/etc/systemd/system/${unit}.service":
      ensure  => file,
      owner   => 'root',
      group   => 'root',
      mode    => '0644',
      content => epp('masterfile/unit.epp', $values),
      notify  => Exec['masterfile-daemon-reload'],
    }
  }

  exec { 'masterfile-daemon-reload':
    command     => ['/bin/systemctl', 'daemon-reload'],
    refreshonly => true,
  }

  ~> service { 'masterfile-init':
    ensure   => running,
    enable   => true,
    provider => systemd,
  }

  # Every instance that $masterfile::workers allows is declared, so that lowering it stops the surplus.
  $workers = Hash(Integer[1, 16].map |$number| { ["masterfile-worker@${number}", $number <= $masterfile::workers] })
  $services = { 'masterfile-api' => $masterfile::api } + $workers

  $services.each |$service, $wanted| {
    service { $service:
      ensure    => $wanted,
      enable    => $wanted,
      provider  => systemd,
      require   => Service['masterfile-init'],
      subscribe => Exec['masterfile-daemon-reload'],
    }
  }
}
