name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

jobs:
  build:
    strategy:
      matrix:
        include:
          # In Debian 12, so that the binary needs no newer glibc than that has.
          - target: x86_64-unknown-linux-gnu
            os: ubuntu-latest
            container: rust:1.95-bookworm
          # With the C runtime linked in, so that users need not install it.
          - target: x86_64-pc-windows-msvc
            os: windows-latest
            rustflags: -C target-feature=+crt-static
          - target: aarch64-apple-darwin
            os: macos-latest
    runs-on: ${{ matrix.os }}
    container: ${{ matrix.container }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v6
      - run: rustup default 1.95
      - run: cargo install --locked --path . --target ${{ matrix.target }} --root built
        env:
          RUSTFLAGS: ${{ matrix.rustflags }}
      # It checks every bundled variant's answers.
      - run: ./built/bin/present-bench run
      - uses: actions/upload-artifact@v7
        with:
          name: present-bench-${{ matrix.target }}
          path: built/bin/

  publish:
    needs: build
    runs-on: ubuntu-latest
    timeout-minutes: 15
    permissions:
      contents: write
    steps:
      - uses: actions/checkout@v6
      - uses: actions/download-artifact@v8
        with:
          path: built
      - name: Pack each binary with the licences
        run: |
          cargo vendor --locked --quiet
          find vendor -type f \( -iname 'licen[cs]e*' -o -iname 'copying*' -o -iname 'notice*' \) \
            -exec tail -v -n +1 {} + > LICENSE-DEPENDENCIES
          cd built
          for name in *; do
            # An artifact does not keep its permissions.
            chmod +x "$name"/*
            cp ../README.md ../LICENSE-* ../crates/isa/generated/NOTICE "$name"
            case $name in
              *windows*) zip -qr "$name.zip" "$name" ;;
              *) tar czf "$name.tar.gz" "$name" ;;
            esac
          done
          sha256sum -- *.zip *.tar.gz > SHA256SUMS
      - run: gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes built/*.zip built/*.tar.gz built/SHA256SUMS
        env:
          GH_TOKEN: ${{ github.token }}
