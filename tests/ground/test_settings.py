import unicodedata

import pytest

from truepass import InputError, settings

TEXT = 'lang = "ko"\ntimeout = "2m"\nsetup = ["make 빌드", ""]\n\n[env]\nPORT = 80\n'


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.replace("\n", "\r\n").encode("utf-16"),
        TEXT.encode("utf-16-be"),
        TEXT.encode("cp949"),
        unicodedata.normalize("NFD", TEXT).encode(),
        TEXT.replace('lang = "ko"', 'Lang = "KO"').encode(),
    ],
    ids=["BOM", "UTF-16 and CRLF", "UTF-16 without a mark", "CP949", "decomposed Hangul", "letter case"],
)
def test_settings_read_the_same_however_they_were_saved(tmp_path, data):
    (tmp_path / "truepass.toml").write_bytes(data)
    assert settings.load(tmp_path) == settings.Settings(
        lang="ko", timeout=120, setup=("make 빌드",), env={"PORT": "80"}
    )


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (b"setpu = 'x'", "Did you mean 'setup'"),
        (b"mode = 'loud'", "warn, block, strict"),
        (b"timeout = 0", "90s"),
        (b"setup = [1]", "list of texts"),
        (b"env = 'A=1'", "table"),
        (b"mode = ", "not valid TOML"),
        ("setup = 'café déjà'".encode("latin-1"), "Save it as UTF-8"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(tmp_path, data, words):
    (tmp_path / "truepass.toml").write_bytes(data)
    with pytest.raises(InputError, match=rf"truepass\.toml.*{words}"):
        settings.load(tmp_path)


def test_a_stray_nul_is_refused_and_not_read_as_utf_16(tmp_path):
    (tmp_path / "truepass.toml").write_bytes(b'mode = "strict"\0\nlang = "ko"\n\n')
    with pytest.raises(InputError, match="not text"):
        settings.load(tmp_path)
