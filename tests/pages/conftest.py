import shutil

import pytest


@pytest.fixture(autouse=True)
def _browser():
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        pytest.skip("neither Chromium nor Chrome is installed")
