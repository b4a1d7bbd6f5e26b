"""`verify SPEC`: playing each scene on the current files and on the base, with its services."""
