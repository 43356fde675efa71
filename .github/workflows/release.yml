name: Release

on:
  push:
    tags: ["v[0-9]+.[0-9]+.[0-9]+*"]

permissions: {}

concurrency:
  group: release-${{ github.ref }}

defaults:
  run:
    shell: bash

jobs:
  build:
    name: Build ${{ matrix.target }}
    strategy:
      matrix:
        # action/release.py lists the same targets.
        include:
          - { runner: ubuntu-24.04, target: x86_64-unknown-linux-musl, binary: iamcheck }
          - { runner: ubuntu-24.04-arm, target: aarch64-unknown-linux-musl, binary: iamcheck }
          - { runner: macos-15-intel, target: x86_64-apple-darwin, binary: iamcheck }
          - { runner: macos-15, target: aarch64-apple-darwin, binary: iamcheck }
          - { runner: windows-2025, target: x86_64-pc-windows-msvc, binary: iamcheck.exe }
    runs-on: ${{ matrix.runner }}
    permissions:
      contents: read
    env:
      TARGET: ${{ matrix.target }}
      BINARY: ${{ matrix.binary }}
      RUSTUP_TOOLCHAIN: "1.95"
      # The Linux binaries are static, so one wheel serves both C libraries.
      WHEEL_FLAGS: ${{ contains(matrix.target, 'linux') && '--compatibility manylinux2014 musllinux_1_2' || '' }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Install a C compiler for musl
        if: runner.os == 'Linux'
        run: sudo apt-get update && sudo apt-get install --yes musl-tools
      - name: Build the wheel
        run: |
          rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --target "$TARGET"
          pipx run maturin==1.16.0 build --profile dist --target "$TARGET" --out . $WHEEL_FLAGS
      - name: Take the binary from the wheel
        run: |
          python3 -m zipfile --extract iamcheck-*.whl unpacked
          install -m 755 unpacked/*.data/scripts/"$BINARY" .
      - name: Check that the tag is the binary's version
        run: test "$("./$BINARY" --version | cut -d ' ' -f 2)" = "${GITHUB_REF_NAME#v}"
      - name: Pack
        run: tar -czf "iamcheck-$TARGET.tar.gz" "$BINARY" LICENSE
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: ${{ matrix.target }}
          path: |
            iamcheck-*.tar.gz
            iamcheck-*.whl
          if-no-files-found: error

  publish:
    name: Publish
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      contents: write # to create the release
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          merge-multiple: true
      - name: Publish the archives and wheels with their checksums
        run: |
          sha256sum iamcheck-* > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes iamcheck-* SHA256SUMS
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
