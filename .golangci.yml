version: "2"
run:
  build-tags: [slow, soak, bench, sandbox]
linters:
  default: standard
  enable: [copyloopvar, errorlint, misspell, nolintlint, revive, testifylint, unconvert, unparam, usestdlibvars]
  settings:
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
