"""The suites of other tools, each read with the meaning that its own tool gives it.

| Module | Reads |
|---|---|
| `claude_plugin`, `claude_graders` | The case folders of `claude plugin eval` |
| `dotnet` | The `eval.yaml` of dotnet/skills |
| `waza`, `waza_graders` | The `eval.yaml` and the tasks of microsoft/waza |
| `promptfoo`, `promptfoo_tests`, `promptfoo_asserts` | A `promptfooconfig.yaml` |

`building` has what they share, and `dialects` translates their regular expressions.
"""
