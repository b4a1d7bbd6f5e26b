"""`page:` scenes in a spec."""

from tests.project import CHECKOUT
from tests.specs.playing import SPEC, verdicts, verify, write_spec

EXAMPLE = CHECKOUT / "examples/mockup"
SERVICES = {"web": {"start": "python -m http.server --bind 127.0.0.1 $PORT", "ready": "/"}}

FORGETFUL = """
<link rel="icon" href="data:,">
<label>Nickname <input></label> <button>Save</button> <p></p>
<script>
const field = document.querySelector("input");
field.value = localStorage.nickname ?? "";
document.querySelector("button").onclick = () => { nickname.store(); };
</script>
"""
KEEPING = FORGETFUL.replace("nickname.store()", "localStorage.nickname = field.value; location.hash = 'saved'")
SAVE = [{"fill": "Nickname", "with": "로빈"}, {"click": "Save"}]


def example(name):
    return (EXAMPLE / name).read_bytes()


def test_typing_clicking_and_reloading_have_a_control(project):
    project.commit({"index.html": FORGETFUL})
    project.write({"index.html": KEEPING})
    saved = {"page": {"path": "/", "do": SAVE}}
    kept = {"expect": {"text": {"contains": "로빈"}}}
    addressed = {**saved, "expect": {"url": "/#saved", "console_errors": 0}}
    scenes = {
        "reload": {"page": {"path": "/", "do": [*SAVE, "reload"]}, **kept},
        "restart": {"steps": [addressed, {"restart": "web"}, {"page": {"path": "/"}, **kept}]},
    }
    write_spec(project, scenes, services=SERVICES)
    result = verify(project, expect="pass")
    assert [scene["control"] for scene in result["scenes"].values()] == ["firm"] * 2


def test_what_a_person_cannot_read_and_what_the_scene_typed_do_not_count(project):
    project.commit({"index.html": FORGETFUL})
    project.write({"index.html": FORGETFUL + "<p style='color: white'>Welcome back</p>"})
    scenes = {
        "white on white": {"page": {"path": "index.html"}, "expect": {"text": {"contains": "Welcome back"}}},
        "typed": {"page": {"path": "index.html", "do": SAVE}, "expect": {"text": {"contains": "로빈"}}},
        "error": {"page": {"path": "index.html", "do": SAVE}, "expect": {"console_errors": 0}},
        "no button": {"page": {"path": "index.html", "do": [{"click": "Send"}]}, "expect": {"console_errors": 0}},
    }
    write_spec(project, scenes)
    assert verdicts(verify(project, expect="code_defect")) == dict.fromkeys(scenes, "code_defect")


def test_a_mockup_scene_names_differences_and_is_pinned_by_approval(project):
    design = {"design/address.html": example("mockup.html")}
    project.commit({"page.css": example("page.css"), "index.html": example("broken.html"), **design})
    write_spec(project, {"design": {"page": {"path": "index.html"}, "expect": {"mockup": "design/address.html"}}})
    assert project.truepass("approve", SPEC).code == 0

    project.write({"index.html": example("broken.html") + b"<hr hidden>"})
    ran = project.truepass("verify")
    assert (ran.code, "button 'Save': missing" in ran.out) == (1, True), ran

    project.write({"index.html": example("good.html")})
    assert verify(project, expect="pass")["shows_fix"]

    project.write({"design/address.html": example("mockup.html").replace(b"Mockup: ", b"")})
    verify(project, expect="needs_human")


def test_a_human_scene_shows_its_capture(project):
    project.commit({"index.html": FORGETFUL})
    project.write({"index.html": KEEPING})
    write_spec(project, {"taste": {"page": {"path": "index.html"}, "human": "Does the form feel uncluttered?"}})
    ran = project.truepass("verify")
    assert ran.code == 4, ran
    capture = ran.out.partition("Look at:")[2].split()[0]
    assert (project.root / capture).read_bytes().startswith(b"\x89PNG")
