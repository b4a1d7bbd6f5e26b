"""One text, in each form that editors and systems save it."""

import codecs
import unicodedata

SAVED_FORMS = {
    "bom": lambda text: text.encode("utf-8-sig"),
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "utf-16": lambda text: codecs.BOM_UTF16_LE + text.replace("\n", "\r\n").encode("utf-16-le"),
    "utf-16-be": lambda text: codecs.BOM_UTF16_BE + text.encode("utf-16-be"),
    "cp949": lambda text: text.replace("\n", "\r\n").encode("cp949"),
    "decomposed": lambda text: unicodedata.normalize("NFD", text).encode(),
}
