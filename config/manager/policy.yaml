# The operator's rules for all tenants, described in docs/security.md. The manager reads them when it starts.
imageRepositories: []
priorityClasses: []
storageClasses: []
hostNamespace: {}
