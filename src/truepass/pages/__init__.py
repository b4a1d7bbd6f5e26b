"""Pages in a real browser, and how they differ from a mockup.

`records`, `geometry`, `charsets` and `sources` import without the `pages` extra; every other module needs it.
"""
