"""The service advises in terms of HTTP. Here that becomes the command or flag that does it."""

import re

from lineal.options import READING_OPTION

_REWORDINGS = {
    r"GET /models/([\w-]+)/versions": r"'lineal models \1'",
    r"GET /(models|datasets|jobs)(?= lists)": r"'lineal \1'",
    r"PUT /models/([\w-]+)/logging": r"'lineal monitor \1 --start COLUMN'",
    r"DELETE /models/([\w-]+)(?=\.$)": r"'lineal delete \1'",
    r"set 'force'": "add --force",
    READING_OPTION: r"`--read \1`",
}


def for_the_shell(message: str) -> str:
    for pattern, words in _REWORDINGS.items():
        message = re.sub(pattern, words, message)
    return message
