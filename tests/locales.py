"""Environments in which the locale's encoding is not UTF-8."""

import pytest

from tests.project import need_program

# Python would otherwise take C to mean UTF-8.
C_LOCALE = {"LANG": "C", "LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}


def korean_locale(project):
    """EUC-KR, compiled once for all tests into a folder beside the project's."""
    folder = project.root.parents[1] / "locales"
    if not (folder / "ko_KR.EUC-KR").exists():
        folder.mkdir(exist_ok=True)
        if project.run(need_program("localedef"), "-i", "ko_KR", "-f", "EUC-KR", folder / "ko_KR.EUC-KR").code:
            pytest.skip("the sources of the Korean locale are not installed")
    return {"LOCPATH": str(folder), "LANG": "ko_KR.EUC-KR", "LC_ALL": "ko_KR.EUC-KR"}
