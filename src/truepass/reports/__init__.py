"""Showing results: on a terminal, as Markdown, as JUnit XML. Nothing here decides anything."""
