"""Driving Chromium: starting it, loading a page, acting on it and capturing it.

`chromium.in_browser` runs work in the one browser, where a `tab.Tab` loads a page from `sources` and `acts` fills and
clicks. The entry point for a capture is `capture.capture`. It freezes the page with `scripts/`, takes two screenshots
and the `dom`, and has `shapes` and `texts` read from that `raw` material what a person sees.
"""
