# frozen_string_literal: true

require 'open3'
require 'tempfile'
require 'yaml'

RSpec.describe 'docker-compose.yml' do
  root = File.expand_path('../..', __dir__)
  passwords = %w[KAFKA_PASSWORD CASSANDRA_PASSWORD CASSANDRA_ADMIN_PASSWORD SEARCH_PASSWORD]
              .to_h { |name| [name, "value-of-#{name}"] }
  file = YAML.safe_load(File.read("#{root}/docker-compose.yml"), aliases: true)
  services = file.fetch('services')

  # `config` needs no engine. The empty env file keeps a developer's own .env out of it.
  define_method(:config) do |variables|
    program = system('docker compose version', %i[out err] => File::NULL) ? %w[docker compose] : %w[docker-compose]
    Tempfile.create do |empty|
      Open3.capture2e(variables, *program, '--env-file', empty.path, 'config', '--quiet', chdir: root)
    end
  end

  it 'is accepted by Compose' do
    output, status = config(passwords)
    expect(status).to be_success, output
  end

  passwords.each_key do |name|
    it "is refused without #{name}" do
      output, status = config(passwords.merge(name => nil))
      expect(status).not_to be_success
      expect(output).to include('set it in .env')
    end
  end

  it 'takes every password from a required variable' do
    secrets = services.values.flat_map { |service| service['environment'].select { |name| name =~ /PASSWORD|JAAS/ }.values }
    expect(secrets).to include(anything).and all(match(/\$\{\w+:\?/))
  end

  it 'publishes only the API, on loopback' do
    published = services.transform_values { |service| service['ports'] }.compact
    expect(published).to match('api' => [start_with('127.0.0.1:')])
  end

  it 'mounts only files that exist' do
    sources = services.values.flat_map { |service| service.fetch('volumes', []) }.grep(/\A\./) { |mount| mount[/[^:]+/] }
    expect(sources).to include(anything).and all(satisfy { |path| File.file?(File.join(root, path)) })
  end

  it 'gives the API and the workers one volume for activity' do
    services.values_at('api', 'worker').each do |service|
      expect(service['volumes']).to include("activity:#{service['environment']['MASTERFILE_ACTIVITY_STORE']}")
    end
  end

  %w[api worker kafka cassandra search].each do |name|
    it "watches and restarts #{name}" do
      expect(services[name]).to include('healthcheck', 'restart' => 'unless-stopped')
    end
  end

  { 'kafka' => 'kafka', 'cassandra' => 'cassandra', 'search' => 'elasticsearch' }.each do |name, pom|
    it "keeps the data of #{name} in a volume, on a closed network" do
      expect(services[name]['volumes']).to include(start_with("#{name}:"))
      expect(file['networks'].values_at(*services[name].fetch('networks'))).to all(include('internal' => true))
    end

    it "runs the version of #{name} that the tests run" do
      tested = File.read("#{root}/deploy/local/poms/#{pom}.xml")[%r{<dependency>.*?<version>(.*?)</version>}m, 1]
      expect(services[name]['image']).to end_with(":#{tested}")
    end
  end
end
