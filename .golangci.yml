# go tool -modfile=tools/go.mod golangci-lint run
version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bidichk
    - bodyclose
    - copyloopvar
    - durationcheck
    - errorlint
    - gocheckcompilerdirectives
    - gocritic
    - godox
    - intrange
    - misspell
    - modernize
    - nilnesserr
    - nolintlint
    - reassign
    - revive
    - unconvert
    - unparam
    - usetesting
    - wastedassign
  settings:
    misspell:
      # No locale: prose is British, and APIs and protocols are American.
      mode: default
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # A Close that commits written data must still be checked; review sees to that.
      - linters: [errcheck]
        text: 'Error return value of `(.*\.[cC]lose|fmt\.Fprint(f|ln)?)` is not checked'

formatters:
  enable:
    - gofmt

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
