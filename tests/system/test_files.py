"""Reading the files that people save, and writing files whole."""

import os
import resource
import signal
import threading
import unicodedata
from contextlib import contextmanager

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.saved import SAVED_FORMS
from tests.seeded import seeded
from truepass.core import textfile
from truepass.core.errors import InputError
from truepass.core.masking.envfiles import variables_in
from truepass.core.textfile import decode, decode_exactly, read_text
from truepass.system.saving import create_file, replace_file, writing


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (os.mkfifo, "a pipe that nothing writes to"),
        (os.mkdir, "it is a folder"),
        (lambda path: path.symlink_to(path), "symbolic links"),
        (lambda path: path.symlink_to("/dev/zero"), "larger than the limit of 100 bytes"),
        (lambda path: path.write_bytes(b"x" * 101), "larger than the limit of 100 bytes"),
        (lambda path: path.write_bytes("café résumé".encode("latin-1")), "Save it as UTF-8"),
        (lambda path: path.write_bytes("no = 'mark'".encode("utf-16-le")), "Save it as UTF-8"),
    ],
)
def test_what_is_no_text_file_is_refused_by_name(tmp_path, monkeypatch, make, cause):
    monkeypatch.setattr(textfile, "_WRITER_STARTS", 0.01)
    make(tmp_path / "odd")
    with pytest.raises(InputError, match=f"odd: .*{cause}"):
        read_text(tmp_path / "odd", limit=100)


def test_a_name_that_no_file_can_have_is_refused():
    with pytest.raises(InputError, match="no such file names"):
        read_text("a\0b")


def test_a_pipe_is_read_whole_even_if_its_writer_comes_late(tmp_path, monkeypatch):
    monkeypatch.setattr(textfile, "_WRITER_STARTS", 60)
    os.mkfifo(pipe := tmp_path / "pipe")
    text = "한 줄\n" * 50_000
    threading.Timer(0.05, pipe.write_bytes, [text.encode()]).start()
    assert read_text(pipe) == text


def test_a_silent_pipe_is_given_up_on_and_an_empty_one_is_empty(monkeypatch):
    monkeypatch.setattr(textfile, "_SILENCE", 0.01)
    reader, writer = os.pipe()
    with pytest.raises(InputError, match="nothing came from it"):
        read_text(f"/dev/fd/{reader}")
    os.close(writer)
    assert read_text(f"/dev/fd/{reader}") == ""
    os.close(reader)


@seeded()
@given(st.text("abcXYZ 019:#-\n쿠폰이만료되면거절한다", max_size=80), st.sampled_from(sorted(SAVED_FORMS)))
def test_every_saved_form_gives_the_same_text(text, form):
    text = f"제목: {text}"
    assert decode(SAVED_FORMS[form](text), name="f") == text


@seeded()
@given(st.binary(max_size=40) | st.builds(str.encode, st.text(), st.sampled_from(["utf-8", "utf-16", "utf-16-be"])))
def test_bytes_are_refused_or_can_be_written_back_as_they_were(data):
    try:
        text, encoding = decode_exactly(data, name="f")
    except InputError:
        return
    assert text.encode(encoding) == data
    plain = decode(data, name="f")
    assert unicodedata.is_normalized("NFC", plain)
    assert not {"\0", "\r"} & set(plain)


@pytest.mark.parametrize("form", sorted(SAVED_FORMS))
def test_a_value_in_an_env_file_is_read_however_it_is_saved(tmp_path, form):
    (path := tmp_path / ".env").write_bytes(SAVED_FORMS[form]("API_KEY=k-12345\nPASSWORD=비밀번호12\n"))
    found = {(name, unicodedata.normalize("NFC", value)) for name, value in variables_in(str(path))}
    assert {("API_KEY", "k-12345"), ("PASSWORD", "비밀번호12")} <= found


@pytest.mark.parametrize("encoding", ["cp949", "latin-1"])
def test_a_value_in_an_env_file_is_also_known_as_it_reads_in_output(tmp_path, encoding):
    value = ("비밀번호12" if encoding == "cp949" else "café 1234").encode(encoding)
    (path := tmp_path / ".env").write_bytes(b"PASSWORD=" + value)
    assert ("PASSWORD", value.decode(errors="replace")) in set(variables_in(str(path)))


@contextmanager
def room_for(size):
    """Writing fails beyond this many bytes of a file, as it does on a full disk."""
    before, handler = resource.getrlimit(resource.RLIMIT_FSIZE), signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, before[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, before)
        signal.signal(signal.SIGXFSZ, handler)


def test_a_write_that_fails_leaves_things_as_they_were(tmp_path):
    (old := tmp_path / "old").write_bytes(b"old")
    with room_for(10), pytest.raises(OSError) as replaced:
        replace_file(old, b"x" * 100)
    with pytest.raises(InputError, match="new: cannot be written: File too large"), room_for(10), writing("new"):
        create_file(tmp_path / "new", b"x" * 100)
    with pytest.raises(FileExistsError):
        create_file(old, b"other")
    assert replaced.value.filename == str(old)
    assert {path.name: path.read_bytes() for path in tmp_path.iterdir()} == {"old": b"old"}


def test_a_replaced_file_keeps_its_permissions_and_a_link_is_not_followed(tmp_path):
    (script := tmp_path / ("s" * 255)).write_bytes(b"old")
    script.chmod(0o750)
    (link := tmp_path / "link").symlink_to(script)
    replace_file(script, b"new")
    replace_file(link, b"other")
    assert (script.read_bytes(), script.stat().st_mode & 0o777) == (b"new", 0o750)
    assert (link.read_bytes(), link.is_symlink(), link.stat().st_mode & 0o111) == (b"other", False, 0)
