import pytest

from truepass.masking import mask, without_keys

SECRET = "a1B2c3D4e5F6g7H8i9J0"


@pytest.mark.parametrize(
    "template",
    [
        "sk-{}",
        "ghp_{}",
        "Authorization: Bearer {}",
        "postgres://me:{}@db/shop",
        "export DB_PASSWORD='{}'",
        '{{"api_key": "{}"}}',
        "deploy --token {}",
        "-----BEGIN RSA PRIVATE KEY-----\n{}\n-----END RSA PRIVATE KEY-----",
    ],
)
def test_a_secret_is_masked(template):
    assert SECRET not in mask(template.format(SECRET))


@pytest.mark.parametrize(
    "text", ["tests/test_token.py::test_refresh_token PASSED", "http://localhost:8000/a", "0" * 40]
)
def test_ordinary_output_stays(text):
    assert mask(text) == text


def test_prose_about_a_token_is_no_secret():
    assert mask(text := "token: expired tokens are now refreshed") == text


def test_the_keys_that_are_hidden_are_those_of_the_present_environment(monkeypatch):
    assert without_keys(SECRET.encode()) == SECRET.encode()
    monkeypatch.setenv("SHOP_API_KEY", SECRET)
    assert without_keys(SECRET.encode()) == b"[masked]"
