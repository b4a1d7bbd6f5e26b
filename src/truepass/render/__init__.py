"""What all reports share: the terminal, JSON values, JUnit XML and the HTML base. Nothing here decides anything."""
