# goreleaser release --snapshot --clean
version: 2
project_name: pawl

# A binary holds its toolchain's standard library. Whichever Go is installed,
# build with this patched one, or with a later one that go.mod names.
env: [GOTOOLCHAIN=go1.26.10+auto]

before:
  hooks:
    - go run ./cmd/pawl-man packaging/generated

builds:
  - main: ./cmd/pawl
    env: [CGO_ENABLED=0]
    goos: [linux]
    goarch: [amd64, arm64]
    ldflags: ["-s -w -X pawl/internal/cli.version={{ .Version }}"]
    flags: [-trimpath]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - files:
      - README.md
      - CHANGELOG.md
      - CONTRIBUTING.md
      - docs/*.md
      - docs/*.png
      - { src: packaging/apparmor, strip_parent: true }
      - { src: packaging/generated/*, strip_parent: true, dst: share }

nfpms:
  - formats: [deb]
    maintainer: The pawl authors
    description: A coding agent whose exit 0 means verified
    section: devel
    dependencies: [bash, git]
    suggests: [chromium]
    scripts:
      postinstall: packaging/postinstall.sh
      postremove: packaging/postremove.sh
    contents:
      - { src: packaging/apparmor, dst: /usr/share/pawl/apparmor }
      - { src: packaging/generated/*.1, dst: /usr/share/man/man1/ }
      - { src: packaging/generated/pawl.bash, dst: /usr/share/bash-completion/completions/pawl }
      - { src: packaging/generated/pawl.zsh, dst: /usr/share/zsh/vendor-completions/_pawl }
      - { src: packaging/generated/pawl.fish, dst: /usr/share/fish/vendor_completions.d/pawl.fish }
      - { src: README.md, dst: /usr/share/doc/pawl/README.md }
      - { src: CHANGELOG.md, dst: /usr/share/doc/pawl/CHANGELOG.md }
      - { src: CONTRIBUTING.md, dst: /usr/share/doc/pawl/CONTRIBUTING.md }
      - { src: docs/*.md, dst: /usr/share/doc/pawl/docs/ }
      - { src: docs/*.png, dst: /usr/share/doc/pawl/docs/ }

checksum:
  name_template: checksums.txt

changelog:
  disable: true
