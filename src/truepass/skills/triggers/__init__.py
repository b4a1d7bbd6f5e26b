"""Whether a skill fires when it should. The entry points are in `api`.

| Command | Plan | Work | Report |
|---|---|---|---|
| `skill trigger` | `plan` | `measuring` | `report` |
| `skill conflicts` | `conflicts` | `overlaps` and `topics` by words, `conflicts` with an agent | `conflicts_report` |
| `skill optimize` | `optimize_plan` | `optimizing`, `search`, `rewriting` | `optimize_report` |

All three read `queries`, run the `controls` first, put queries to the agent through `probing`, and count in `scores`.
`lint` looks for queries that are too easy.
"""
