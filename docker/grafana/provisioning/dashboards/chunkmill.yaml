apiVersion: 1
providers:
  - {name: chunkmill, type: file, options: {path: /etc/grafana/dashboards}}
