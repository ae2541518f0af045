version: "2"
run:
  build-tags: [browser]
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - errorlint
    - forbidigo
    - gocritic
    - intrange
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        # It checks an error, and returns it in case the test wants to look closer.
        - (*github.com/pfx-mod/pfx/runtime_test.subject).fail
    forbidigo:
      forbid:
        - pattern: \.IsRegular$
          msg: it is false of OneDrive's files, so use internal/filekind
      analyze-types: true
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    presets:
      - std-error-handling
formatters:
  enable:
    - gofmt
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
