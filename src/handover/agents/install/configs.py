"""Our hooks and our MCP server in an agent's config files. None stands for no file."""

import re
from collections.abc import Iterator

from handover.agents.install import jsontext, tomltext
from handover.agents.install.jsontext import Place
from handover.agents.install.launch import hook_command, server_command
from handover.agents.protocol import EVENTS, Dialect, McpConfig, Payload
from handover.errors import HandoverError

SERVER = "handover"

_OUR_HOOK = re.compile(rf"\bhandover hook ({'|'.join(EVENTS)})\b")
_BOM = "\ufeff"


def with_hooks(agent: str, dialect: Dialect, text: str | None) -> str:
    """Ours go last, as Codex trusts hooks by position. One that a user has adjusted stays so."""
    text = _json_object(text)
    for key, value in dialect.header.items():
        text = _with_default(text, [], key, value)
    text = _with_default(text, [], "hooks", {})
    for event, name in dialect.events.items():
        text = _with_default(text, ["hooks"], name, [])
        if not any(_our_handlers(jsontext.value_at(text, ["hooks", name]), ["hooks", name])):
            handler = dialect.handler(hook_command(agent, event))
            text = jsontext.append(text, ["hooks", name], handler)
    return text


def without_hooks(dialect: Dialect, text: str | None) -> str | None:
    if text is None or not _OUR_HOOK.search(text):
        return text
    handlers = _our_handlers(jsontext.load(_json_object(text)).get("hooks"), ["hooks"])
    return _without(text, list(handlers), dialect.header)


def with_server(config: McpConfig, text: str | None) -> str:
    """A server that already has our name is the user's choice, and stays."""
    server = config.server(server_command())
    if config.file.endswith(".toml"):
        return tomltext.with_table(text or "", config.key, SERVER, server)
    text = _with_default(_json_object(text), [], config.key, {})
    return _with_default(text, [config.key], SERVER, server)


def without_server(config: McpConfig, text: str | None) -> str | None:
    if text is None or SERVER not in text:
        return text
    is_toml = config.file.endswith(".toml")
    servers = (tomltext.load(text) if is_toml else jsontext.load(_json_object(text))).get(
        config.key
    )
    server = servers.get(SERVER) if isinstance(servers, dict) else None
    if server_command()[-1] not in _strings(server):
        return text
    if is_toml:
        return tomltext.without_table(text, config.key, SERVER) or None
    return _without(text, [[config.key, SERVER]], {})


def _strings(server: object) -> list[object]:
    """The words of a server's command line, whichever key holds them."""
    lists = server.values() if isinstance(server, dict) else ()
    return [word for words in lists if isinstance(words, list) for word in words]


def _json_object(text: str | None) -> str:
    if text is None or not text.removeprefix(_BOM).strip():
        return "{}\n"
    if not isinstance(jsontext.load(text), dict):
        raise _wrong_shape("the file", "an object")
    return text


def _with_default(text: str, place: Place, key: str, value: object) -> str:
    holder = jsontext.value_at(text, place)
    if key not in holder:
        return jsontext.append(text, place, value, key)
    if isinstance(value, dict | list) and not isinstance(holder[key], type(value)):
        raise _wrong_shape(f"`{key}`", "an object" if isinstance(value, dict) else "a list")
    return text


def _wrong_shape(what: str, wanted: str) -> HandoverError:
    return HandoverError(f": {what} is not {wanted}", hint="Fix the file and run this again.")


def _our_handlers(value: object, place: Place) -> Iterator[Place]:
    """Where the objects that run our hooks are, at any depth."""
    if isinstance(value, dict):
        if any(isinstance(part, str) and _OUR_HOOK.search(part) for part in value.values()):
            yield place
            return
        for key, part in value.items():
            yield from _our_handlers(part, [*place, key])
    elif isinstance(value, list):
        for position, part in enumerate(value):
            yield from _our_handlers(part, [*place, position])


def _without(text: str, places: list[Place], header: Payload) -> str | None:
    """The text without these values, nor the lists, objects or file that held only them."""
    # From the last, so that the positions of the others hold.
    for place in reversed(places):
        while place[1:] and len(jsontext.value_at(text, place[:-1])) == 1:
            place = place[:-1]
        text = jsontext.remove(text, place)
    return None if places and jsontext.load(text) == header and "/" not in text else text
