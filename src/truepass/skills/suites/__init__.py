"""A skill's test cases, in the dialects that people already write. Start at `reading.read_suite`.

`checks`, `sentences`, `tools`, `operands` and `rubricfile` read the parts of a case into the types of `records`.
`formats` reads the suites of other tools. `finding`, `places`, `sources` and `inputs` find the suite and the files
that it names. `lint` looks for weak cases, `scaffold` writes a first suite, and `report` shows one.
"""
