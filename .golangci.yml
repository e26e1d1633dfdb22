version: "2"
linters:
  default: standard
  enable: [copyloopvar, errorlint, intrange, misspell, revive, unconvert, unparam, usestdlibvars]
  settings:
    revive:
      rules:
        - name: exported
        - name: package-comments
        - name: context-as-argument
        - name: error-naming
        - name: indent-error-flow
        - name: receiver-naming
        - name: unused-parameter
        - name: var-naming
formatters:
  enable: [gofmt]
run:
  allow-parallel-runners: true
