name: CI

on: [push, pull_request]

permissions:
  contents: read

jobs:
  tox:
    runs-on: ubuntu-24.04
    # `tox -e neon` unpacks an arm64 Python from apt's sources, and Debian's have both architectures.
    container: python:${{ matrix.python }}-bookworm
    timeout-minutes: 45
    strategy:
      fail-fast: false
      matrix:
        python: ["3.11"]
        arguments:
          - -e lint,types,c,tests
          - -e neon
          - -e sanitize,mutants -- --short
          - -e fuzz,timing
          - -e packaging
        include:
          - { python: "3", arguments: -e tests }
          - { python: "3", arguments: -e packaging }
    steps:
      - uses: actions/checkout@v4
      - name: Install the tools
        run: |
          apt-get update -qq
          apt-get install -y -qq clang libclang-rt-dev valgrind libsimde-dev redis-server \
            gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
          pip install tox
      - run: tox ${{ matrix.arguments }}
