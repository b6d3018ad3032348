# Copy to .github/workflows/rlvet.yml. It audits the targets under [tool.rlvet] in pyproject.toml.
name: rlvet

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read

jobs:
  audit:
    runs-on: ubuntu-latest
    timeout-minutes: 20
    steps:
      - uses: actions/checkout@v5
        with:
          submodules: true
      - uses: actions/setup-python@v6
        with:
          python-version: "3.12"
          cache: pip

      # rlvet is not on PyPI. This expects a clone of it, such as a submodule, in vendor/rlvet.
      - name: Install
        run: pip install . ./vendor/rlvet

      # A generous --time lets a slow runner finish the same work as your own machine.
      - name: Audit
        run: >-
          rlvet check --time 5m --evidence-dir audit/evidence
          --json audit/report.json --html audit/report.html --junit audit/junit.xml

      - name: Keep the reports and the evidence
        if: always()
        uses: actions/upload-artifact@v4
        with:
          name: rlvet
          path: audit
