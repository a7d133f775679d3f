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
    # Imports run downward: cli -> job -> sync, sink, submit -> checkpoint, api -> record -> internal.
    # Tests may reach across.
    depguard:
      rules:
        job:
          files: ["${base-path}/job/**", "!$test"]
          deny:
            - &cli { pkg: odysync/cli, desc: only main imports cli }
            - &config { pkg: odysync/config, desc: only cli imports config }
            - &flags { pkg: github.com/spf13, desc: only cli and config know of flags }
        sync:
          files: ["${base-path}/sync/**", "!$test"]
          deny:
            - *cli
            - *config
            - *flags
            - &job { pkg: odysync/job, desc: imports run downward }
            - &sink { pkg: odysync/sink, desc: only job and cli know of destinations }
            - &submit { pkg: odysync/submit, desc: only job and cli know of submitting }
            - &sql { pkg: database/sql, desc: SQL on the state lives in checkpoint }
        sink:
          files: ["${base-path}/sink/**", "!$test"]
          deny:
            - *cli
            - *config
            - *flags
            - *job
            - *submit
            - &sync { pkg: odysync/sync, desc: only job and cli know of fetching }
            - &api { pkg: odysync/api, desc: this package makes no API request }
        submit:
          files: ["${base-path}/submit/**", "!$test"]
          deny: [*cli, *config, *flags, *job, *sync, *sink, *sql]
        checkpoint:
          files: ["${base-path}/checkpoint/**", "!$test"]
          deny: [*cli, *config, *flags, *job, *sync, *sink, *submit, *api]
        api:
          files: ["${base-path}/api/**", "!$test"]
          deny: [*cli, *config, *flags, *job, *sync, *sink, *submit, &checkpoint { pkg: odysync/checkpoint, desc: this package knows nothing of the state }]
        config:
          files: ["${base-path}/config/**", "!$test"]
          deny: [*cli, *job, *sync, *sink, *submit, *checkpoint, *api]
        record:
          files: ["${base-path}/record/**", "!$test"]
          deny: [*cli, *config, *flags, *job, *sync, *sink, *submit, *checkpoint, *api]
        internal:
          files: ["${base-path}/internal/**", "!$test"]
          deny: [*cli, *config, *flags, *job, *sync, *sink, *submit, *checkpoint, *api, { pkg: odysync/record, desc: internal is plumbing that knows nothing of Ody }]
        json:
          files: ["!${base-path}/scripts/**", "!$test"]
          deny:
            - { pkg: encoding/json, desc: &json "use go-json-experiment, or record/rawjson to read without decoding" }
            - { pkg: github.com/tidwall/gjson, desc: *json }
        sandbox:
          files: ["${base-path}/api/sandbox/**", "!$test"]
          deny:
            - { pkg: odysync/api/ody, desc: a wrong limit in a client must fail a test }
            - { pkg: odysync/api/toden, desc: a wrong limit in a client must fail a test }
            - { pkg: odysync/record, desc: a wrong guess at a record must fail a test }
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
