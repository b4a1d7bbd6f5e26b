from pathlib import Path
from string import Formatter

import pytest

import truepass.core.messages
from truepass.core.messages import phrases

FOLDER = Path(truepass.core.messages.__file__).parent
TOPICS = sorted({path.stem for lang in ("en", "ko") for path in (FOLDER / lang).glob("*.toml")})


def fields(table, prefix=""):
    """Each phrase's key with the fields that it fills. Lists are vocabulary, which differs by language."""
    found = {}
    for key, value in table.items():
        if isinstance(value, dict) and "other" in value:
            found |= fields({key: value["other"]}, prefix)
        elif isinstance(value, dict):
            found |= fields(value, f"{prefix}{key}.")
        elif isinstance(value, str):
            found[prefix + key] = {name for _, name, _, _ in Formatter().parse(value) if name} - {"count"}
    return found


@pytest.mark.parametrize("topic", TOPICS)
def test_korean_says_all_that_english_says(topic):
    assert fields(phrases(topic, "ko")) == fields(phrases(topic, "en"))
