"""HTML reduced to its words. Each pattern takes time in proportion to the text, however broken that is."""

import html
import re

_UNSEEN = re.compile(r"<!--.*?(?:-->|\Z)|<(script|style)\b.*?(?:</\1\s*>|\Z)", re.DOTALL | re.IGNORECASE)
_ATTRIBUTES = r"""(?:[^<>"']++|"[^<"]*+"|'[^<']*+'|["'])*+>"""
# These may stand within a word, as in Mastodon's `#<span>tag</span>`.
_INLINE = re.compile(rf"</?(?:a|b|code|del|em|i|mark|s|small|span|strong|su[bp]|u|wbr)\b{_ATTRIBUTES}", re.I)
_OTHER = re.compile(rf"<[/!]?[a-z]{_ATTRIBUTES}", re.IGNORECASE)
_HUGE_REFERENCE = re.compile(r"&#\d{10,};?")  # `html.unescape` raises on thousands of digits.


def words(markup: str) -> str:
    text = _OTHER.sub(" ", _INLINE.sub("", _UNSEEN.sub(" ", markup)))
    return " ".join(html.unescape(_HUGE_REFERENCE.sub("\ufffd", text)).split())
