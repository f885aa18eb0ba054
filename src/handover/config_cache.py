"""The last config that was validated, kept so that a hook need not validate it again."""

from pathlib import Path

from handover.config.settings import Config
from handover.files import decode, read_local, source_version
from handover.paths import LOCAL_FOLDER
from handover.text.shapes import from_json

CACHE_PATH = f"{LOCAL_FOLDER}/config.cache"


def cached_config(root: Path, data: bytes) -> Config | None:
    """Return the settings for a config file's content, if that is the content in the cache."""
    cached, key = decode(read_local(root / CACHE_PATH) or b""), _key(data)
    return from_json(Config, cached.removeprefix(key)) if cached.startswith(key) else None


def cache_text(data: bytes, config: Config) -> str:
    return _key(data) + config.to_json()


def _key(data: bytes) -> str:
    return f"{source_version('config')} {data.hex()}\n"
