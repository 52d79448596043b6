# frozen_string_literal: true

require 'open3'
require_relative '../spec_helper'

describe 'masterfile' do
  let(:facts) { { site: 'complete' } }
  let(:environment) { 'production' }

  def content(path)
    value = catalogue.resource('File', path)[:content]
    value.respond_to?(:unwrap) ? value.unwrap : value
  end

  def unit(name)
    content("/etc/systemd/system/#{name}.service").lines(chomp: true)
  end

  def running
    catalogue.resources.select { |resource| resource.type == 'Service' && resource[:ensure] }.map(&:title)
  end

  # The variables as a shell reads them from the file.
  def settings
    output, = Open3.capture2({}, '/bin/sh', '-ac', "#{content('/etc/masterfile/environment')}\nenv -0", unsetenv_others: true)
    output.split("\0").to_h { |line| line.split('=', 2) }.select { |name| name.start_with?('MASTERFILE_') }
  end

  context 'in development' do
    let(:environment) { 'development' }
    let(:facts) { { site: 'bare' } }

    it { is_expected.to compile.with_all_deps }

    it 'runs the API alone, on the embedded back end' do
      expect(running).to contain_exactly('masterfile-init', 'masterfile-api')
      expect(settings).to eq('MASTERFILE_BACKEND' => 'embedded', 'MASTERFILE_DATA' => '/var/lib/masterfile/data')
    end

    context 'with workers' do
      let(:params) { { workers: 1 } }

      it { is_expected.to compile.and_raise_error(/the API runs the only worker/) }
    end
  end

  context 'in staging' do
    let(:environment) { 'staging' }

    it { is_expected.to compile.with_all_deps }

    it 'runs one worker, in a namespace of its own' do
      expect(running).to contain_exactly('masterfile-init', 'masterfile-api', 'masterfile-worker@1')
      expect(settings).to include('MASTERFILE_NAMESPACE' => 'masterfile_staging')
    end
  end

  context 'in production' do
    it { is_expected.to compile.with_all_deps }

    it 'joins the data of the site and of the environment' do
      expect(settings).to include(
        'MASTERFILE_BACKEND' => 'cluster',
        'MASTERFILE_KAFKA_SERVERS' => 'kafka-1.example:9093,kafka-2.example:9093',
        'MASTERFILE_KAFKA_REPLICAS' => '3',
        'MASTERFILE_KAFKA_TLS' => 'true',
        'MASTERFILE_KAFKA_PASSWORD' => 'kafka-secret',
        'MASTERFILE_CASSANDRA_HOSTS' => 'cassandra-1.example,cassandra-2.example',
        'MASTERFILE_CASSANDRA_PASSWORD' => 'cassandra-secret',
        'MASTERFILE_SEARCH_URL' => 'https://search.example:9200',
        'MASTERFILE_SEARCH_PASSWORD' => start_with('search-secret')
      )
    end

    it 'keeps passwords in one file that only root reads, and out of reports' do
      files = catalogue.resources.select { |resource| resource.type == 'File' && resource[:content] }
      expect(files.map(&:title).select { |path| content(path).include?('-secret') }).to eq(['/etc/masterfile/environment'])
      is_expected.to contain_file('/etc/masterfile/environment').with(owner: 'root', mode: '0600', show_diff: false)
      expect(catalogue.resource('File', '/etc/masterfile/environment').sensitive_parameters).to include(:content)
    end

    it 'installs the pinned versions, and runs what it installed' do
      pip = catalogue.resource('Exec', 'masterfile-pip')
      expect(pip[:command].last(3)).to match(['--constraint', '/srv/requirements.lock', end_with('.whl')])
      expect(unit('masterfile-api')).to include("ExecStart=#{pip[:creates]} serve --host 127.0.0.1 --port 8000 --workers 4")
      expect(content('/usr/local/sbin/masterfile')).to include(pip[:creates])
    end

    %w[masterfile-init masterfile-api masterfile-worker@].each do |name|
      it "confines #{name}" do
        expect(unit(name)).to include('User=masterfile', 'NoNewPrivileges=yes', 'ProtectSystem=strict', 'CapabilityBoundingSet=')
      end
    end

    it 'restarts a worker that exits, and kills one that will not stop' do
      expect(unit('masterfile-worker@')).to include('Restart=always', 'StartLimitIntervalSec=0', 'TimeoutStopSec=30')
    end

    it 'starts workers after set-up, and restarts them when the settings change' do
      is_expected.to contain_service('masterfile-worker@4').with(ensure: true).that_requires('Service[masterfile-init]')
      is_expected.to contain_class('masterfile::config').that_notifies('Class[masterfile::service]')
    end

    context 'on a node with two workers and no API' do
      let(:params) { { api: false, workers: 2 } }

      it 'stops the rest' do
        expect(running).to contain_exactly('masterfile-init', 'masterfile-worker@1', 'masterfile-worker@2')
        is_expected.to contain_service('masterfile-worker@16').with(ensure: false, enable: false)
      end
    end

    context 'with awkward values' do
      let(:params) { { kafka_tls: false, extra_settings: { 'MASTERFILE_OTHER' => 5 } } }

      it 'passes them on unchanged' do
        expect(settings).to include(
          'MASTERFILE_SEARCH_PASSWORD' => %q(search-secret "b" $HOME `c` \d 'e' #f),
          'MASTERFILE_KAFKA_TLS' => 'false',
          'MASTERFILE_OTHER' => '5'
        )
      end
    end

    context 'with more workers than it can stop again' do
      let(:params) { { workers: 17 } }

      it { is_expected.to compile.and_raise_error(/'workers' expects an Integer\[0, 16\]/) }
    end

    context 'without addresses' do
      let(:facts) { { site: 'bare' } }

      it { is_expected.to compile.and_raise_error(/needs masterfile::kafka_servers/) }
    end

    context 'without passwords' do
      let(:facts) { { site: 'bare' } }
      let(:params) { { kafka_servers: ['k.example:9093'], cassandra_hosts: ['c.example'], search_url: 'https://s.example' } }

      it { is_expected.to compile.and_raise_error(/needs masterfile::kafka_password/) }
    end
  end
end
