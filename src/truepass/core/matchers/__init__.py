"""Comparing what was observed with what was expected. Scenes and skill assertions share this.

`compare.compare_text`, `compare_number` and `compare_json` apply a `Matcher` and return one `Comparison` a condition.

To add an operator:

1. Add it to `records.Operator`, and its case to `compare._text_holds`; mypy reports the missing case.
2. Add its phrase to `expectation.toml` in each language of `core/messages`.
3. Add it to `specs/spec.schema.json` and to `docs/specs.md`.

Specs and skill suites take the names from `Operator`. Where its value is not plain text, teach their readers too.
"""
