format: cloud-config
