"""Environments whose locale is not a UTF-8 one."""

import pytest

from tests.project import need_program

C_LOCALE = {"LANG": "C", "LC_ALL": "C"}


def korean_locale(project):
    """EUC-KR, compiled once for all tests into a folder beside the project's."""
    folder = project.root.parents[1] / "locales"
    if not (folder / "ko_KR.EUC-KR").exists():
        folder.mkdir(exist_ok=True)
        if project.run(need_program("localedef"), "-i", "ko_KR", "-f", "EUC-KR", folder / "ko_KR.EUC-KR").code:
            pytest.skip("the sources of the Korean locale are not installed")
    return {"LOCPATH": str(folder), "LANG": "ko_KR.EUC-KR", "LC_ALL": "ko_KR.EUC-KR"}
