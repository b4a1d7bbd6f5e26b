"""The fingerprint of a project that has a `.env` file."""

import sys

from truepass.repo import snapshot
from truepass.repo.snapshot import fingerprint_of

TREE = "a" * 40


def test_an_unchanged_env_file_is_not_hashed_again_and_a_changed_one_is(tmp_path, monkeypatch):
    (tmp_path / ".truepass/local").mkdir(parents=True)
    (tmp_path / ".env").write_text("MODE=a\n")
    fresh = fingerprint_of(tmp_path, TREE, [".env"])
    assert not (tmp_path / ".truepass/local/memos").exists(), "a file that was just written may change unnoticed"
    monkeypatch.setattr(snapshot, "_SETTLED_SECONDS", -60)
    assert fingerprint_of(tmp_path, TREE, [".env"]) == fresh
    with monkeypatch.context() as patch:
        patch.setitem(sys.modules, "hashlib", None)
        assert fingerprint_of(tmp_path, TREE, [".env"]) == fresh
    assert fingerprint_of(tmp_path, "b" * 40, [".env"]) != fresh
    (tmp_path / ".env").write_text("MODE=bb\n")
    assert fingerprint_of(tmp_path, TREE, [".env"]) != fresh
