"""The command line, for the many steps of a story."""


def forked(project, *arguments, confirmations=1, **options):
    """Each side of a `verify` runs twice, not four times, unless a test is about that."""
    return project.truepass(*arguments, confirmations=confirmations, **options)
