# docs/contributing.md explains these. All but `test`, `generate`, `builds` and
# `dist` need the tools that `task tools` installs.
version: "3"

vars:
  BIN:
    sh: echo "${PFX_TOOLS:-$HOME/.cache/pfx-tools}/bin"
  CORPUS: '{{env "PFX_CORPUS" | default (joinPath .ROOT_DIR ".." "shared" "corpus")}}'
  # The packages whose results must be the same bits on every platform.
  PORTABLE: ./golden/... ./examples/game

tasks:
  default:
    silent: true
    cmd: '"{{.TASK_EXE}}" --list'

  tools:
    desc: Install the pinned tools
    cmd: bash .ci/tools

  test:
    desc: Run the quick tests, which need only Go
    # Hiding the pinned tools shows that none of these tests uses them.
    cmd: PFX_TOOLS=none PFX_CORPUS= PFX_SLOW= go test ./...

  corpus:
    desc: Run every test, with the conformance files and the slow ones; none may skip
    cmd: PFX_CORPUS="{{.CORPUS}}" PFX_SLOW=1 bash .ci/test ./...

  race:
    desc: Run the runtime's tests under the race detector
    cmds:
      - PFX_CORPUS= PFX_SLOW= go test -race ./runtime/...
      - PFX_CORPUS= PFX_SLOW= go test -race -run 'Races|TakeTurns|LongCall' ./golden/escape

  lint:
    desc: Run golangci-lint, go vet, rustfmt and clang-tidy
    vars:
      MODULES:
        sh: git ls-files go.mod '*/go.mod' ':!*testdata/*'
      WITH_JS: # the packages that have files of their own for js/wasm
        sh: git ls-files '*_js.go' '*_js_test.go' ':!examples/towers' | xargs dirname | sort -u | sed 's|^|./|' | xargs
    cmds:
      - for: {var: MODULES}
        cmd: cd {{osDir .ITEM}} && "{{.BIN}}/golangci-lint" run --allow-parallel-runners ./... && go vet ./...
      - GOOS=windows go vet ./...
      - GOOS=js GOARCH=wasm go vet ./...
      - GOOS=js GOARCH=wasm "{{.BIN}}/golangci-lint" run --allow-parallel-runners {{.WITH_JS}}
      - GOOS=js GOARCH=wasm go -C examples/towers vet .
      - bash .ci/lua lint
      - for: [examples/game/drivers, examples/towers/src/frost, bench/guests, bench/wasmtime]
        cmd: '"{{.BIN}}/cargo" fmt --check --all --manifest-path {{.ITEM}}/Cargo.toml'

  bench:
    desc: Time pfx beside its peers; `task bench -- -h` lists the rows and flags
    dir: bench
    cmd: PATH="{{.BIN}}:$PATH" go run . {{.CLI_ARGS}}

  smoke:
    desc: Run each benchmark once, and check that pfx and its peers agree
    dir: bench
    cmds:
      - go test ./...
      - go run . -quick

  generate:
    desc: Regenerate the generated Go
    cmds:
      - go generate ./...
      - go -C bench generate .
      - go -C examples/towers generate ./...

  fixtures:
    desc: Rebuild the committed .wasm files
    cmds:
      - bash .ci/fixtures
      - bash .ci/lua
      - task: drifter

  # The example's driver in C. Its debug information is most of its size, and
  # names the compiler's folders.
  drifter:
    internal: true
    dir: examples/game
    cmds:
      - PATH="{{.BIN}}:$PATH" go tool pfxgen build drivers/drifter --wit wit --out mods
      - rm -r mods/drifter/.pfx-published # the next step makes its record untrue
      - '"{{.BIN}}/wasm-tools" strip --delete "^\.debug" mods/drifter/drifter.wasm --output mods/drifter/drifter.wasm'

  stale:
    desc: Check that the fixtures and the generated Go are up to date
    cmd: bash .ci/stale

  bless:
    desc: Rewrite the golden files from this machine's results
    cmd: PFX_MOD_BLESS=1 go test -count 1 {{.PORTABLE}} ./internal/tool/reference

  cross:
    desc: Test on linux/arm64, android/arm64, windows/amd64 and js/wasm, and build for the other targets
    cmds:
      - task: arm64
      - task: android
      - task: windows
      - task: browser
      - task: builds

  arm64:
    desc: Hold linux/arm64 to the goldens, the core suite and the plain meter, under qemu
    env:
      GOARCH: arm64
      PFX_EXEC: qemu-aarch64-static
    cmds:
      # These kinds of the escape gate try plain Go, which the other platforms cover.
      - go test -timeout 20m -exec "$PFX_EXEC" -skip '^TestEscape$/^(loading|report|compute|zips|links|floods|capabilities|files|data)$' {{.PORTABLE}}
      - PFX_CORPUS="{{.CORPUS}}" bash .ci/test -exec "$PFX_EXEC" -run 'Corpus|^TestDifferential$' ./internal/engine
      - PFX_SLOW=1 go test -exec "$PFX_EXEC" -run 'TestWeights/(few|fuel|Rust|lua|quickjs)' ./internal/meter

  android:
    desc: Hold android/arm64 to the goldens, under qemu
    env:
      GOOS: android
      GOARCH: arm64
      CGO_ENABLED: "0"
      TMPDIR: /tmp
    # Android's own loader is not at hand, and any will do for a program that links no library.
    cmd: >-
      bash .ci/test -exec qemu-aarch64-static -ldflags=-I=/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1
      -run 'Determinism/default|Android|TheSample' ./golden ./internal/engine

  windows:
    desc: Hold windows/amd64 to the goldens and the store's tests, under Wine
    cmd: bash .ci/wine-test {{.PORTABLE}} ./runtime/packages/store ./runtime/internal/owner ./internal/publish

  browser:
    desc: Hold js/wasm to the goldens in Node, Chromium and Firefox, and to the escape gate and the plain meter in Node
    cmd: bash .ci/test -tags browser -count 1 -run '^TestBrowser' ./golden

  towers:
    desc: Play the tower defence without a window, here and in Chromium, and drive its page's editor
    dir: examples/towers
    cmd: bash ../../.ci/test -tags browser -count 1 ./sim ./web

  builds:
    desc: Build the runtime for the targets that no test runs on
    cmds:
      - for: [darwin/arm64, linux/arm]
        cmd: CGO_ENABLED=0 GOOS={{osDir .ITEM}} GOARCH={{osBase .ITEM}} go build ./runtime/...

  dist:
    desc: Build pfxgen for Linux, macOS and Windows, into dist/
    cmds:
      - for:
          matrix:
            OS: [linux, darwin, windows]
            ARCH: [amd64, arm64]
        cmd: >-
          CGO_ENABLED=0 GOOS={{.ITEM.OS}} GOARCH={{.ITEM.ARCH}}
          go build -trimpath -ldflags='-s -w' -o dist/{{.ITEM.OS}}-{{.ITEM.ARCH}}/ ./cmd/pfxgen
