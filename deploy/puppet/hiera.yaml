---
version: 5
defaults:
  datadir: data
  data_hash: yaml_data
hierarchy:
  - name: Environment
    path: environments/%{environment}.yaml
  - name: Common
    path: common.yaml
