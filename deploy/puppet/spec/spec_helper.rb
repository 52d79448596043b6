# frozen_string_literal: true

require 'facter'

FACTS = {
  'kernel' => 'Linux',
  'osfamily' => 'Debian',
  'operatingsystem' => 'Debian',
  'operatingsystemmajrelease' => '12',
  'os' => { 'family' => 'Debian', 'name' => 'Debian', 'release' => { 'major' => '12', 'full' => '12.0' } },
  'ipaddress' => '192.0.2.1',
  'fqdn' => 'node.example'
}.freeze

# Puppet asks Facter for facts that a test does not give, and Facter would probe this machine and its network.
Facter.define_singleton_method(:value) { |name| FACTS.dig(*name.to_s.split('.')) }
Facter.define_singleton_method(:to_hash) { FACTS.dup }

require 'rspec-puppet'

# Puppet finds a module by the name of its folder.
modules = Dir.mktmpdir
File.symlink(File.expand_path('..', __dir__), File.join(modules, 'masterfile'))

RSpec.configure do |config|
  config.module_path = modules
  config.hiera_config = File.join(__dir__, 'hiera.yaml')
  config.default_facts = FACTS
  config.setup_fixtures = false
  config.strict_variables = true
  config.after(:suite) { FileUtils.remove_entry(modules) }
end
