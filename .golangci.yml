version: "2"
run:
  build-tags: [slow, soak, bench, conformance, sandbox]
linters:
  default: standard
  enable: [copyloopvar, depguard, errorlint, misspell, nolintlint, revive, testifylint, unconvert, unparam, usestdlibvars]
  settings:
    # Imports point one way. docs/development.md lists the packages in that order.
    depguard:
      rules:
        controllers:
          files: ["**/controllers/*/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/capn-provider/capn/controllers/internal/
          deny:
            - {pkg: github.com/capn-provider/capn/controllers, desc: a controller imports no other controller}
            - {pkg: github.com/capn-provider/capn/internal/manager, desc: a controller imports no other controller}
        shared-by-controllers:
          files: ["**/controllers/internal/operation/*.go", "**/controllers/internal/replica/*.go", "**/controllers/internal/tenantkeys/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/capn-provider/capn/controllers/internal/scope
            - github.com/capn-provider/capn/controllers/internal/report
            - github.com/capn-provider/capn/controllers/internal/requeue
            - github.com/capn-provider/capn/controllers/internal/watch
          deny:
            - {pkg: github.com/capn-provider/capn/controllers, desc: this package is below the controllers}
            - {pkg: github.com/capn-provider/capn/internal/manager, desc: this package is below the controllers}
        scope:
          files: ["**/controllers/internal/fairlock/*.go", "**/controllers/internal/scope/*.go", "**/controllers/internal/report/*.go", "**/controllers/internal/requeue/*.go", "**/controllers/internal/starts/*.go", "**/controllers/internal/watch/*.go", "!$test"]
          list-mode: lax
          allow:
            - github.com/capn-provider/capn/controllers/internal/fairlock
            - github.com/capn-provider/capn/controllers/internal/report
            - github.com/capn-provider/capn/controllers/internal/requeue
            - github.com/capn-provider/capn/controllers/internal/starts
            - github.com/capn-provider/capn/controllers/internal/watch
          deny:
            - {pkg: github.com/capn-provider/capn/controllers, desc: this package is below package replica}
            - {pkg: github.com/capn-provider/capn/internal/manager, desc: this package is below package replica}
        internal:
          files: ["**/internal/**", "!**/controllers/**", "!**/internal/manager/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/capn-provider/capn/controllers, desc: only the manager imports the controllers}
            - {pkg: github.com/capn-provider/capn/internal/manager, desc: only the manager imports the controllers}
        supercluster:
          files: ["**/internal/supercluster/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/capn-provider/capn/internal/move, desc: this package is below package move}
        host:
          files: ["**/internal/host/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/capn-provider/capn/internal/move, desc: package host is below it}
            - {pkg: github.com/capn-provider/capn/internal/supercluster, desc: package host is below it}
        podrender:
          files: ["**/internal/podrender/**", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/capn-provider/capn/internal/move, desc: rendering needs no cluster}
            - {pkg: github.com/capn-provider/capn/internal/supercluster, desc: rendering needs no cluster}
            - {pkg: github.com/capn-provider/capn/internal/host, desc: rendering needs no cluster}
        subjects:
          files: ["**/internal/etcd/**", "**/internal/kubeadm/**", "**/internal/syncer/translate/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/capn-provider/capn/internal/move, desc: this package is below package podrender}
            - {pkg: github.com/capn-provider/capn/internal/supercluster, desc: this package is below package podrender}
            - {pkg: github.com/capn-provider/capn/internal/host, desc: this package is below package podrender}
            - {pkg: github.com/capn-provider/capn/internal/podrender, desc: this package is below package podrender}
        base:
          files: ["**/api/v1alpha1/*.go", "**/internal/names/*.go", "**/internal/objects/*.go", "!$test"]
          list-mode: lax
          deny:
            - {pkg: github.com/capn-provider/capn/internal, desc: this package is the lowest}
            - {pkg: github.com/capn-provider/capn/controllers, desc: this package is the lowest}
    nolintlint:
      require-explanation: true
      require-specific: true
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/capn-provider/capn]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
