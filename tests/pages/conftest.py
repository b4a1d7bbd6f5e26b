import shutil

import pytest

import truepass


@pytest.fixture(autouse=True)
def _browser():
    if not any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))):
        pytest.skip("neither Chromium nor Chrome is installed")


@pytest.fixture
def compare_small(tmp_path):
    """Compare two texts or contents on a small screen. Both may link `red.css`."""

    def compare(mockup, page, *, name="mockup.html", **options):
        files = {name: mockup, "page.html": page, "red.css": "h1 { color: red }"}
        for file, content in files.items():
            (tmp_path / file).write_bytes(content if isinstance(content, bytes) else content.encode())
        return truepass.compare_mockup(tmp_path / name, tmp_path / "page.html", **{"viewports": "200x100", **options})

    return compare
