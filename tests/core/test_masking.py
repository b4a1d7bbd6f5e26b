"""The masker's rules. Every secret here is made up. `test_masked_outputs.py` shows that all output passes it."""

import html
import io
import json
import os
import shlex
import subprocess
import urllib.parse
import zipfile
from xml.etree import ElementTree

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.seeded import seeded
from truepass.core.masking import add_project, mask, mask_file, masked, masked_end, masked_start
from truepass.core.masking.commands import with_variables

SECRET = "a1B2c3D4e5F6g7H8i9J0"
AWKWARD = "p@ss/W0rd&<'x\">\\ é+9z"
KEY_LINES = ["MIIEvQIBADANBgkq7hkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7madeup1Lx2Z", "q9Z+madeup/Hh4TtY0pLm3Nn", "Zq8=="]
KEY = "\n".join(["-----BEGIN RSA PRIVATE KEY-----", *KEY_LINES, "-----END RSA PRIVATE KEY-----"])

CARRIERS = [
    "sk-{}",
    "ghp_{}",
    "one\\nghp_{}",
    "\x1b[31mglpat-{}",
    "Authorization: Bearer {}",
    "'Authorization': 'Basic {}'",
    "curl -H 'X-Api-Key: {}' localhost",
    "Cookie: theme=dark; _shop={}; lang=en",
    "postgres://me:{}@db/shop",
    "redis://:{}@cache:6379",
    "https://{}@example.com/repo.git",
    "next=amqp%3A%2F%2Fme%3A{}%40queue",
    "root:{}@tcp(db:3306)/shop",
    "GET /feed?page=2&access_token={}&sort=new",
    "Server=db;User Id=sa;Password={};",
    "export DB_PASSWORD='{}'",
    "DB_PASS={} make test",
    "STRIPE_KEY={}",
    "_authToken={}",
    '{{"apiKey": "{}"}}',
    '"{{\\"client_secret\\": \\"{}\\"}}"',
    "  password: {}",
    "aws_secret_access_key = {}",
    "<password>{}</password>",
    '<add key="ApiKey" value="{}"/>',
    "- name: DB_PASSWORD\n  value: {}",
    "deploy --token {}",
    "[('x-api-key', '{}')]",
    'setenv("DB_PASSWORD", "{}")',
    "Invalid API key provided: {}",
    "비밀번호는 {}입니다",
    "['deploy', '--api-key', '{}']",
    "curl -s -u admin:{} localhost",
    "curl -su 'admin:{}' localhost",
    "mysql -h db -uroot -p{} shop",
    "docker login -u me -p {} registry",
    "redis-cli -h cache -a {} ping",
    "CREATE ROLE shop PASSWORD '{}'",
    shlex.join(["sh", "-c", "psql --password='{}'"]),
]
ORDINARY = [
    "tests/test_token.py::test_refresh_token PASSED",
    "--- PASS: TestLogin2024Basic (0.00s)",
    "test_reads_token: passed",
    "token.py:12: in refresh",
    "token: expired tokens are now refreshed",
    'max_tokens=4096 input_tokens: 123456 "total_tokens": 1234567 TOKEN_LIMIT=100000 token: 250000',
    "password = request.form['password']",
    "login(password=password, token=self.token1, api_key=load_key2())",
    "  password: string;",
    "password = b64encode(raw)",
    'names = ["API_KEY", "DB_PASS2_OLD"]',
    '{"password": "Must have 8 characters", "token": "IDENTIFIER", "secret": true}',
    'print("password=" + value + " of user1")',
    'API_KEY=$API_KEY DB_PASS="${DB_PASS:?}" TOKEN=<your-token> SECRET=your-secret-here',
    "Authorization: Bearer YOUR_API_KEY",
    "the --password option is required",
    "GOOGLE_APPLICATION_CREDENTIALS=/srv/keys/account2.json PWD=/srv/shop",
    "http://localhost:8000/a and ssh://git@example.com:22/shop.git and http://localhost:3000/@vite/client",
    "docker run -u 1000:1000 -p 8080:80 mysql",
    "npm_config_user_agent_string sk-learn-is-not-a-token",
    "commit 88d9b9c72e1f875fb2c4f7168ead58c50072fdea cache_key=88d9b9c72e1f875fb2c4",
    "a message that starts with -----BEGIN PRIVATE KEY----- goes to parse_private_key_from_pem",
]


@pytest.mark.parametrize("carrier", CARRIERS)
def test_a_secret_is_told_by_what_surrounds_it(carrier):
    hidden = mask(carrier.format(SECRET))
    assert SECRET[4:-4] not in hidden and hidden.count("[masked]") == 1
    assert hidden.endswith(carrier.format(SECRET).partition(SECRET)[2]) and mask(hidden) == hidden


@pytest.mark.parametrize("text", ORDINARY)
def test_ordinary_text_stays(text):
    assert mask(text) == text


@pytest.mark.parametrize("text", [KEY, json.dumps(KEY), KEY.replace("\n", "\nE   "), KEY[:-40]])
def test_a_private_key_is_masked_however_its_lines_are_parted(text):
    assert not any(line[:10] in mask(text) for line in KEY_LINES)
    assert mask(text).count("\n") == text.count("\n")


SPELLINGS = [str, repr, ascii, json.dumps, html.escape, shlex.quote, urllib.parse.quote, urllib.parse.quote_plus]


@pytest.mark.parametrize("spell", SPELLINGS)
def test_a_variables_value_is_masked_in_any_spelling(monkeypatch, spell):
    assert "W0rd" in mask(spell(AWKWARD))
    monkeypatch.setenv("SHOP_PASSWORD", AWKWARD)
    assert mask(f"got {spell(AWKWARD)}.").replace("'", "").replace('"', "") == "got [masked]."


@pytest.mark.parametrize(
    ("text", "hidden"),
    [
        (f"'{SECRET[:9]}...{SECRET[-8:]}'", "'[masked]...[masked]'"),
        (f"'{SECRET[:8]}[12 chars]'", "'[masked][12 chars]'"),
        (f"{SECRET[7:]} was refused", "[masked] was refused"),
    ],
)
def test_what_a_cut_leaves_of_a_known_value_is_masked(monkeypatch, text, hidden):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    assert mask(text) == hidden


def test_a_text_is_masked_before_it_is_cut():
    text = f"postgres://me:{SECRET}@db"
    assert (masked_start(text, 22), masked_end(text, 11)) == ("postgres://me:[masked]", "[masked]@db")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_the_secrets_of_env_files_are_masked_and_their_other_values_are_not(project, encoding):
    secrets = ["first9madeup", "second 9 made#up", "third9madeup", "Fourth@9made", "fifth9madeup0value", KEY_LINES[1]]
    ordinary = {
        "DEBUG": "true",
        "PORT": "3000",
        "HOST": "localhost",
        "NODE_ENV": "development",
        "POSTGRES_PASSWORD": "postgres",
        "SECRET_KEY": "test_secret",
        "TOKEN_ISSUER": "shop-backend",
        "TITLE": "MyShop2024Edition",
        "TOKEN_LIMIT": "100000",
        "KEY_FILE": "certs/server2024key.pem",
        "MODEL": "gpt-4o-mini-2024-07-18",
        "DEPLOYED": "88d9b9c72e1f875fb2c4f7168ead58c50072fdea",
        "SITE": "https://shop2024staging.example.com/orders",
    }
    files = {
        ".env": f"export A_TOKEN={secrets[0]} # old\n" + "".join(f"{k}={v}\n" for k, v in ordinary.items()),
        ".env.local": f'# note\nB_SECRET = "{secrets[1]}"\nSIGNER="{KEY}"\n',
        ".envrc": f"export C_PASS='{secrets[2]}'\n",
        "deploy/prod.env": "DATABASE_URL=postgres://shop:Fourth%409made@db/shop\n",
        "apps/web/.env.production": f"WIDGET={secrets[4]}\n",
        ".env.example": "A_TOKEN=example9value\n",
    }
    project.write({name: text.replace("\n", "\r\n").encode(encoding) for name, text in files.items()})
    add_project(project.root / "apps")
    assert [mask(f"got {secret}") for secret in secrets] == ["got [masked]"] * len(secrets)
    assert mask(text := " ".join([*ordinary.values(), "example9value"])) == text


def test_the_words_in_a_secret_stay_elsewhere(monkeypatch):
    monkeypatch.setenv("A_SECRET", "production-2024-x7Kq9")
    monkeypatch.setenv("B_SECRET", "reset_by_mail")
    assert mask(text := "production-2024 test_reset_by_mail") == text
    assert mask("production-2024-x7Kq9 reset_by_mail") == "[masked] [masked]"


_PIECES = [*"\"'\\ \n:=,&<>", "password", "token", "Cookie: ", "://", "@", "-u ", "mysql -p", "hunter22", KEY[:60]]
_TEXTS = st.lists(st.sampled_from([*_PIECES, "password=", "--token "]), max_size=8).map("".join)


@seeded(400)
@given(st.dictionaries(_TEXTS, _TEXTS | st.just(12345678), max_size=3))
def test_json_and_xml_stay_valid(table):
    assert isinstance(json.loads(mask(json.dumps(table))), dict)
    root = ElementTree.Element("all")
    for key, value in table.items():
        ElementTree.SubElement(root, "one", name=key).text = str(value)
    assert len(ElementTree.fromstring(mask(ElementTree.tostring(root, encoding="unicode")))) == len(table)


def test_a_field_is_masked_by_its_name():
    fields = {"args": [{"password": "swordfish", "user": "kim"}], "tokens": 123456}
    assert masked(fields) == {"args": [{"password": "[masked]", "user": "kim"}], "tokens": 123456}


def test_a_text_file_keeps_its_encoding_and_any_other_file_its_bytes():
    for encoding in ("cp949", "utf-16"):
        assert mask_file(f"열쇠 ghp_{SECRET}\r\n".encode(encoding)) == "열쇠 [masked]\r\n".encode(encoding)
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("key", f" ghp_{SECRET}")
    for data in (packed.getvalue(), f"%PDF-1.4 ghp_{SECRET}".encode()):
        assert mask_file(data) == data


@pytest.mark.parametrize("line", ["echo {}", "echo a{}b", "echo 'a {} b'", 'echo "it\'s {}"', "echo \\' {}"])
def test_a_command_with_its_variable_put_back_does_the_same(monkeypatch, line):
    monkeypatch.setenv("SHOP_TOKEN", SECRET)
    stored = mask(with_variables(line.format(SECRET)))
    env = {"PATH": os.environ["PATH"], "SHOP_TOKEN": SECRET}
    first, again = (subprocess.check_output(["sh", "-c", each], env=env) for each in (line.format(SECRET), stored))
    assert SECRET not in stored and first == again
