"""The examples of `look`, on an app that is set up as the page about `[app]` shows."""

import shlex

import pytest

from tests.docs.manual import examples, replay
from tests.project import need_program
from tests.verify.app.orders import committed, here, need_browser, shop

WINDOW = """
    import os, tkinter
    from PIL import ImageGrab

    window = tkinter.Tk()
    window.geometry("240x120+0+0")
    tkinter.Button(window, text="Save", background={color!r}).pack(pady=30)
    window.wait_visibility()
    window.update()
    window.winfo_pointerxy()
    ImageGrab.grab((0, 0, 240, 120)).save(os.environ["SHOT"])
"""


def words_of(line):
    return shlex.split(line, comments=True)[1:]


def test_look_at_the_app(project):
    need_browser()
    (settings,) = examples("app")
    in_a_row, endpoint, _capture = examples("look")
    # The scripts' names are the example's. What runs them is not the point, and npm is slow to start.
    scripts = {
        "dev": "exec python -S server.py",
        "api": "exec python -S -m http.server $PORT",
        "migrate": "",
        "seed": "",
    }
    cases = " ".join(f"{name}) {line};;" for name, line in scripts.items())
    project.write({"../bin/npm": f"#!/bin/sh\ncase $2 in {cases} *) exit 1;; esac\n"})
    project.env |= {"PATH": f"{project.root.parent}/bin:{project.env['PATH']}", "LOCKED": "1"}
    project.env["DEV_PASSWORD"] = "open-sesame-1"
    committed(project)
    project.witness(settings)
    project.commit()
    project.write(shop("6 * 7", 'orders[item] = "cancelled" if orders[item] == "open" else "twice"'))

    replay(project, in_a_row, exits=0)
    replay(project, endpoint, exits=0)


def test_look_at_a_window(project):
    pytest.importorskip("tkinter")
    need_program("xvfb-run")
    capture = words_of(examples("look")[2])
    project.commit({"window.py": WINDOW.format(color="red")})
    project.write({"window.py": WINDOW.format(color="green")})
    result = here(project, *capture, expect="pass")
    assert (result["proof"], len(result["views"][0]["changes"])) == ("exercised", 1) and result["picture"]
