"""What all reports share. Nothing here decides anything.

`terminal.show` prints, `documents.plain` makes JSON values, `junit.junit_xml` makes JUnit XML, and `html.render` fills
in a page.
"""
