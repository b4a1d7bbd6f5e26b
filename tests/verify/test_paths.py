"""Links that lead outside, special files and the places where reports go."""

import os

import pytest

from tests.repo.test_copies import state_of
from tests.verify.shop import ASK_FOR_50, FIX, FIXED, verify_here
from truepass.repo.local import local_folder


@pytest.fixture
def outside(tmp_path):
    folder = tmp_path / "outside"
    (folder / "inner").mkdir(parents=True, mode=0o755)
    (folder / "fee.txt").write_text("private")
    return folder


def spec(scene, services=""):
    return f"title: Fees\n{services}scenes:\n  - {{name: the fee is 0, if_broken: another fee, {scene}}}\n"


def test_a_scenes_file_that_is_a_link_out_of_the_copy_is_not_read(shop, outside):
    scene = f"run: 'sh link.sh {outside}', expect: {{files: {{fee.txt: '0'}}}}"
    shop.write({**FIX, "link.sh": 'ln -s "$1/fee.txt" fee.txt', "spec.yaml": spec(scene)})
    ran = shop.truepass("verify", "spec.yaml")
    assert (ran.code, "leads out of the copy" in ran.out, "private" in ran.out) == (5, True, False), ran


def test_a_build_that_links_a_folder_to_elsewhere_costs_no_file_there(shop, outside):
    shop.commit({"public/fee.txt": "5"})
    services = f"services: {{site: {{build: 'rm -r public && ln -s {outside} public', start: 'true'}}}}\n"
    scene = "run: 'python -S -c \"import shop; print(shop.shipping(50))\"', expect: {stdout: '0'}"
    shop.write({**FIX, "spec.yaml": spec(scene, services)})
    before = state_of(outside)
    ran = shop.truepass("verify", "spec.yaml")
    assert (state_of(outside), ran.code) == (before, 0), ran


def test_a_link_that_a_check_leaves_beside_its_copy_is_not_followed_in_the_cleanup(shop, outside):
    shop.write(FIX)
    before = state_of(outside)
    verify_here(shop, f'ln -sfn {outside} "$TMPDIR/../../link"; {ASK_FOR_50}', expect="pass")
    assert (state_of(outside), list(shop.temp.iterdir())) == (before, [])


@pytest.mark.parametrize("target", ["..", "../temp", ".", "loop"])
def test_an_ignored_link_to_a_folder_around_the_repository_or_the_copy_stays_a_link(shop, target):
    shop.commit({".gitignore": "loop\n"})
    shop.write(FIX)
    (shop.root / "loop").symlink_to(target)
    verify_here(shop, f"test -L loop && {ASK_FOR_50}", expect="pass")


@pytest.mark.parametrize(("link", "target"), [("local", "../.git"), ("local/objects", "../../.git/objects")])
def test_a_link_in_the_place_of_truepasss_objects_never_leads_into_gits(shop, link, target):
    shop.write(FIX)
    (shop.root / ".truepass" / link).parent.mkdir(parents=True)
    (shop.root / ".truepass" / link).symlink_to(target)
    before = state_of(shop.root / ".git/objects")
    verify_here(shop, ASK_FOR_50, expect="pass")
    assert state_of(shop.root / ".git/objects") == before


def test_pipes_and_devices_in_the_place_of_files_are_never_read(shop):
    for name in (".env", "go.mod", "compose.yml"):
        (shop.root / name).symlink_to("/dev/zero")
    shop.commit({"gone.txt": ""})
    shop.write({"shop.py": FIXED, "gone.txt": None})
    for name in ("Makefile", "package.json", "gone.txt"):
        os.mkfifo(shop.root / name)
    named = "true || make test || npm test || docker compose up"
    verify_here(shop, f"{named}; mkfifo report.xml; printf 'ok  \\tshop\\t0.1s\\n'; {ASK_FOR_50}", expect="pass")


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--junit", "shop.py/report.xml"], "shop.py is not a folder"),
        (["--html", "."], "is a directory"),
        (["--junit", "report", "--html", "./report"], "the same file"),
    ],
)
def test_a_report_that_cannot_be_written_is_refused_before_anything_runs(shop, flags, words):
    shop.write(FIX)
    seen = shop.witness()
    ran = shop.truepass("verify", *flags, "--", 'touch "$SEEN/ran"')
    assert (ran.code, words in ran.err, (seen / "ran").exists()) == (2, True, False), ran


def test_a_folder_a_thousand_deep_is_cleaned_up_after_a_check_and_refused_as_data(shop):
    deep = "mkdir -p $(printf 'd/%.0s' $(seq 1100))"
    shop.commit({".gitignore": "d\n"})
    shop.write(FIX)
    verify_here(shop, deep, expect="spec_defect")
    assert list(shop.temp.iterdir()) == []
    shop.run("sh", "-c", deep.replace("1100", "300"))
    assert "leave_out" in verify_here(shop, "true", expect="cannot_run")["reason"]


@pytest.mark.parametrize("others", [{}, {".gitignore": "*.log\n"}])
def test_a_local_folder_that_is_a_link_is_used_only_if_it_holds_nothing_else(project, outside, others):
    link = project.root / ".truepass/local"
    link.parent.mkdir()
    link.symlink_to(outside)
    project.write({link / name: text for name, text in others.items()})
    before = state_of(outside)
    with pytest.raises(OSError, match="remove the link"):
        local_folder(project.root)
    assert state_of(outside) == before
    link.unlink()
    link.symlink_to(outside / "inner")
    assert local_folder(project.root) == local_folder(project.root) == link
