# Fails a change to the topology if the loss of any one site would then stop writes.
# Copy it to .github/workflows/. It expects the topology in cluster.toml, and quorumlab's source
# in tools/quorumlab, as a submodule or a copy.
name: Quorum

on:
  pull_request:
    paths: [cluster.toml, tools/quorumlab, tools/quorumlab/**]

permissions:
  contents: read

jobs:
  check:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v4
        with:
          submodules: true
      - name: Install quorumlab
        run: |
          rustup update stable
          cargo +stable install --locked --path tools/quorumlab
      - name: Require that any one site can be lost
        run: quorumlab check cluster.toml --require site --runbook "$GITHUB_STEP_SUMMARY"
