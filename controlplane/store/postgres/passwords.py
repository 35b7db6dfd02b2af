"""Team servers' URLs. A password goes into the home's passfile, and nowhere else.

No message here repeats any part of a URL: a mistyped one can hold its password anywhere.
"""

from __future__ import annotations

import os
import re
from urllib.parse import quote, unquote

import psycopg
from psycopg.conninfo import conninfo_to_dict

from controlplane.core.errors import ControlplaneError
from controlplane.core.files import locked, write_atomic
from controlplane.core.home import Home
from controlplane.store.postgres import connection

_URL = re.compile(
    r"(?i:postgres(?:ql)?(?:\+\w+)?)://(?:(?P<user>[^:@/]*)(?P<password>:[^@/]*)?@)?"
    r"(?P<place>[^@?\s]*)(?:\?(?P<options>\S*))?"
)
_FILE_OPTIONS = ("sslrootcert", "sslcert", "sslkey", "sslcrl")
_MALFORMED = (
    "That is not a Postgres URL. Write it as postgresql://USER:PASSWORD@HOST:PORT/DATABASE,\n"
    "with any @, / or % in the password percent-encoded."
)


def keep(home: Home, url: str) -> str:
    """Check a URL, store its password, and return it without."""
    parts = _split(url.strip())
    try:
        given = conninfo_to_dict("postgresql://" + url.strip().partition("://")[2])
    except (psycopg.Error, UnicodeError):
        raise ControlplaneError(_MALFORMED) from None
    fields = {name: str(value) for name, value in given.items()}
    if not re.fullmatch(r"[\d,]*", fields.get("port", "")) or re.search(r"[\r\n]", "".join(fields.values())):
        raise ControlplaneError(_MALFORMED)
    if "sslpassword" in fields:
        raise ControlplaneError("`sslpassword` cannot be stored. Use a client key without a passphrase.")
    options = [_absolute(each) for each in _options(parts) if unquote(each.partition("=")[0]) != "password"]
    bare = _join(parts["user"], parts["place"], options)
    if fields.get("password"):
        _store(home, bare, fields)
    return bare


def replace(home: Home, url: str, password: str) -> None:
    """Store the password that the server has just been given for this URL's login."""
    fields = {name: str(value) for name, value in conninfo_to_dict(url).items()}
    _store(home, url, {**fields, "password": password}, certain=True)


def for_login(url: str, own_login: str, login: str, password: str | None) -> str:
    """The same database, for somebody else. This person's client certificate is left out."""
    parts = _split(url)
    # A pooler that serves many databases wants its tenant after the login, and takes that off.
    given = str(conninfo_to_dict(url).get("user", ""))
    login += given.removeprefix(own_login) if given.startswith(own_login) else ""
    options = [each for each in _options(parts) if not each.startswith(("user=", "sslcert=", "sslkey="))]
    user = quote(login, safe="") + (f":{quote(password, safe='')}" if password else "")
    return _join(user, parts["place"], options)


def files_named(url: str) -> list[str]:
    """The files that whoever uses this URL needs at the same paths."""
    options = (each.partition("=") for each in _options(_split(url)))
    return [
        unquote(value) for name, _, value in options if name in _FILE_OPTIONS and value not in ("", "system")
    ]


def _split(url: str) -> re.Match[str]:
    if not (parts := _URL.fullmatch(url)):
        raise ControlplaneError(_MALFORMED)
    return parts


def _options(parts: re.Match[str]) -> list[str]:
    return [each for each in (parts["options"] or "").split("&") if each]


def _join(user: str | None, place: str, options: list[str]) -> str:
    return f"postgresql://{user + '@' if user else ''}{place}{'?' if options else ''}{'&'.join(options)}"


def _absolute(option: str) -> str:
    """The worker runs in another folder than the command that was given the URL."""
    name, _, value = option.partition("=")
    if name not in _FILE_OPTIONS or value in ("", "system"):
        return option
    return f"{name}={quote(os.path.abspath(os.path.expanduser(unquote(value))))}"


def _store(home: Home, url: str, fields: dict[str, str], *, certain: bool = False) -> None:
    hosts = (fields.get("host") or fields.get("hostaddr") or "localhost").split(",")
    ports = fields.get("port", "").split(",")
    places = zip(hosts, ports * len(hosts), strict=False)
    names = [fields.get("dbname", "*"), fields.get("user", "*")]
    prefixes = tuple(":".join(map(_escaped, [host, port or "5432", *names, ""])) for host, port in places)
    ours = [prefix + _escaped(fields["password"]) for prefix in prefixes]
    with locked(home.path / "locks/passwords"):
        text = home.passwords.read_text(encoding="utf-8-sig") if home.passwords.exists() else ""
        lines = [line for line in text.split("\n") if line]
        if not certain and any(line.startswith(prefixes) and line not in ours for line in lines):
            _try(home, url, fields["password"])
        others = [line for line in lines if not line.startswith(prefixes)]
        write_atomic(home.passwords, "\n".join([*ours, *others, ""]))


def _try(home: Home, url: str, password: str) -> None:
    """A typing mistake must not replace a password that works: it was shown only once."""
    try:
        psycopg.connect(**connection.options(home, url), password=password).close()
    except psycopg.Error as error:
        cause = str(error).strip().splitlines()[0]
        raise ControlplaneError(f"{cause}\nThe password stored earlier was kept. Check the URL.") from None


def _escaped(field: str) -> str:
    return field.replace("\\", "\\\\").replace(":", "\\:")
