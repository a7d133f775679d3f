version: "2"

run:
  allow-parallel-runners: true

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - misspell
    - nolintlint
    - revive
    - rowserrcheck
    - unconvert
    - usestdlibvars
  settings:
    # Imports run downward: cli -> sync, sink -> checkpoint, api. Tests may reach across.
    depguard:
      rules:
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny:
            - &cli { pkg: odysync/cli, desc: nothing but main imports cli }
            - &config { pkg: odysync/config, desc: only cli imports config }
            - &sync { pkg: odysync/sync, desc: "imports run downward, and publishing makes no API request" }
            - &sink { pkg: odysync/sink, desc: "imports run downward, and fetching knows no destination" }
            - { pkg: odysync/checkpoint, desc: the API clients know nothing of the state }
        checkpoint:
          files: ["${base-path}/checkpoint/**", "!$test"]
          deny: [*cli, *config, *sync, *sink, { pkg: odysync/api, desc: the state knows nothing of the APIs }]
        sink:
          files: ["${base-path}/sink/**", "!$test"]
          deny: [*cli, *config, *sync]
        sync:
          files: ["${base-path}/sync/**", "!$test"]
          deny: [*cli, *config, *sink, { pkg: database/sql, desc: SQL on the state lives in checkpoint }]
        sandbox:
          files: ["${base-path}/api/sandbox/**", "!$test"]
          deny:
            - { pkg: odysync/api/ody, desc: a wrong limit in a client must fail a test }
            - { pkg: odysync/api/toden, desc: a wrong limit in a client must fail a test }
    errcheck:
      exclude-functions:
        # Deferred, and a no-op after Commit.
        - (*database/sql.Tx).Rollback
        - (github.com/jackc/pgx/v5.Tx).Rollback
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: context-keys-type
        - name: error-naming
        - name: error-return
        - name: errorf
        - name: indent-error-flow
        - name: package-comments
        - name: range
        - name: receiver-naming
        - name: superfluous-else
        - name: unreachable-code
    staticcheck:
      # The defaults, less ST1005: errors may start with a name such as Ody.
      checks: [all, -ST1000, -ST1003, -ST1005, -ST1016, -ST1020, -ST1021, -ST1022]
  exclusions:
    presets:
      - std-error-handling

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
