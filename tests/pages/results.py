"""A comparison's result as words."""


def found(result):
    assert result.obstacle is None, result.obstacle.text()
    return [(one.kind, f"{one.element}: {one.detail}") for one in result.differences]


def unverified(result):
    return " ".join(note.text() for one in result.comparisons for note in one.unverified)
