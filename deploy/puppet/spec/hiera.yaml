---
version: 5
hierarchy:
  - name: What a site supplies
    data_hash: yaml_data
    datadir: data
    path: "%{facts.site}.yaml"
