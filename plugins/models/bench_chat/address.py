"""An address says where the server is, and knows the secrets that must not be shown."""

import base64
import os
import re
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import bench

OPENAI = "https://api.openai.com/v1"

_SHORT = 8
"""A shorter secret, such as the key `x` of a local server, is found in ordinary words and in answers."""


class Address:
    """The address and its secrets are read from the environment."""

    def __init__(self) -> None:
        given, key = (os.environ.get(name, "").strip() for name in ("OPENAI_BASE_URL", "OPENAI_API_KEY"))
        if not (given or key):
            raise bench.UsageError(
                "Say where the chat model is: set OPENAI_BASE_URL, such as http://localhost:8000/v1, "
                "and OPENAI_API_KEY if the server needs one."
            )
        if not (key.isascii() and key.isprintable()):
            raise bench.UsageError("OPENAI_API_KEY holds a line break or a sign that no key has. Copy it again.")
        try:
            parts = urlsplit(given or OPENAI)
            # A / or # in a password would turn the rest of it into a path, which messages show.
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
            valid = valid and "@" not in parts.path + parts.fragment + parts.query
        except ValueError:
            valid = False
        if not valid:
            raise bench.UsageError(
                "OPENAI_BASE_URL must be an address such as http://localhost:8000/v1. "
                "In a password, write / as %2F, # as %23 and ? as %3F."
            )
        user, password = unquote(parts.username or ""), unquote(parts.password or "")
        login = base64.b64encode(f"{user}:{password}".encode()).decode() if user or password else ""
        self.url = f"{parts.scheme}://{parts.netloc.rpartition('@')[2].lower()}{parts.path.rstrip('/')}"
        """This has no password and no query, so that it may be shown."""
        self.key = key or "none"  # The client insists on one, and local servers ignore it.
        self.headers = {"Authorization": f"Basic {login}"} if login else {}
        self.query = dict(parse_qsl(parts.query))
        secrets = [key, password or user, login, *self.query.values()]
        self.secrets = {form for secret in secrets if secret for form in (secret, quote(secret, safe=""))}

    def hide(self, text: str, *, short_too: bool = True) -> str:
        """Return `text` without the secrets, which a server may repeat."""
        for secret in sorted(self.secrets, key=len, reverse=True):
            if len(secret) >= _SHORT:
                text = text.replace(secret, "***")
            elif short_too:
                text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "***", text)
        return text
