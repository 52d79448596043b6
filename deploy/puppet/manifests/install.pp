# @summary The service account, and a virtual environment that holds the release.
# @api private
class masterfile::install {
  $release = $masterfile::release
  $constraints = if $masterfile::constraints { ['--constraint', $masterfile::constraints] } else { [] }

  package { $masterfile::packages:
    ensure => installed,
    before => Exec['masterfile-venv'],
  }

  group { 'masterfile':
    ensure => present,
    system => true,
  }

  user { 'masterfile':
    ensure => present,
    system => true,
    gid    => 'masterfile',
    home   => $masterfile::home,
    shell  => '/usr/sbin/nologin',
  }

  file { $masterfile::home:
    ensure => directory,
    owner  => 'masterfile',
    group  => 'masterfile',
    mode   => '0700',
  }

  file { '/opt/masterfile':
    ensure => directory,
    owner  => 'root',
    group  => 'root',
    mode   => '0755',
  }

  -> exec { 'masterfile-venv':
    command => [$masterfile::python, '-m', 'venv', $release],
    creates => "${release}/bin/pip",
    umask   => '022',
  }

  # pip installs a package after its dependencies, so the command appears only once they are all there.
  -> exec { 'masterfile-pip':
    command => ["${release}/bin/pip", 'install', '--no-cache-dir'] + $constraints + [$masterfile::source],
    creates => "${release}/bin/masterfile",
    path    => ['/usr/bin', '/bin'],
    umask   => '022',
    timeout => 1800,
  }
}
