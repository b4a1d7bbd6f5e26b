"""Bytes that are text both in UTF-8 and in EUC-KR."""

import json
import sys

import pytest

from tests.locales import korean_locale

SCRIPT = """
import json, os, sys
from truepass.process.encoding import printed_text, readable
given = [text.encode(encoding) for text, encoding in json.loads(sys.argv[1])]
print(json.dumps([[readable(os.fsdecode(data)), printed_text(data)] for data in given]))
"""


@pytest.mark.parametrize("mode", ["utf8=0", "utf8=1"])
def test_a_name_and_an_output_are_read_as_they_were_meant(project, mode):
    given = [(text, "euc-kr") for text in ("치킨", "specs/치킨.yaml", "test_치킨", "치킨 1 책", "배송비")]
    given += [(text, "utf-8") for text in ("치킨", "배송비", "café", "ação", "1 ± 0.1", "20 °C", "a ·· b", "é")]
    ran = project.run(sys.executable, "-X", mode, "-c", SCRIPT, json.dumps(given), env=korean_locale(project))
    assert json.loads(ran.out) == [[text, text] for text, _ in given], ran
