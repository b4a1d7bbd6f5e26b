from tests.project import CHECKOUT

RUN = CHECKOUT / "examples/reminders/run"


def test_the_good_change_passes_with_a_firm_control(project):
    ran = project.run(RUN, "good", "--json")
    assert (ran.code, ran.json["shows_fix"]) == (0, True), ran
    assert [scene["control"] for scene in ran.json["scenes"]] == ["firm", "firm", "firm", "none"]


def test_an_unloaded_setting_an_idle_job_and_lost_data_are_each_caught(project):
    ran = project.run(RUN, "broken", "--html", "my report.html", "--junit=out.xml")
    assert ran.code == 1, ran
    assert all("If broken" in (project.root / name).read_text() for name in ("my report.html", "out.xml"))
    assert [line.split()[0] for line in ran.out.splitlines() if line.startswith(("pass", "code_defect"))] == [
        *["code_defect"] * 3,
        "pass",
    ]
    assert "status  422       201" in ran.out
    assert "If broken: /jobs lists send_due, but /sent stays empty" in ran.out
    assert ran.out.splitlines()[-1] == "truepass: code_defect - 3 scenes failed, 1 scene passed. Back to the code."


def test_the_wishy_spec_is_turned_away(project):
    ran = project.run(RUN, "wishy", "--json")
    assert ran.code == 3, ran
    rules = {problem["rule"] for problem in ran.json["specs"][0]["problems"]}
    assert rules == {"structural", "no_if_broken", "wish", "cannot_fail"}
