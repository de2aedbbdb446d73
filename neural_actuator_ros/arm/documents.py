"""Reading the YAML and JSON documents that users may edit, and checking them against a schema."""

import json
import math
import re
import reprlib
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import fields, is_dataclass
from pathlib import Path
from typing import Annotated, Any, TypeVar

import msgspec
import yaml

from neural_actuator_ros.errors import InputError

T = TypeVar("T")

_MAX_BYTES = 1_000_000
_MAX_DEPTH = 50
_MAX_REPEATED = 100_000
"""How many values and characters a document's aliases may stand for."""
_SafeLoader: Any = getattr(yaml, "CSafeLoader", yaml.SafeLoader)


class _Loader(_SafeLoader):
    """Refuses a key that stands twice, of which PyYAML would silently take the last."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> Any:
        keys = [key.value for key, _ in node.value if isinstance(key, yaml.ScalarNode)]
        for key, count in Counter(keys).items():
            if count > 1:
                lines = (str(k.start_mark.line + 1) for k, _ in node.value if k.value == key)
                raise yaml.YAMLError(f"`{key}` is repeated, in lines {' and '.join(lines)}")
        return super().construct_mapping(node, deep)


# No document has dates, so what looks like one is text.
_Loader.add_constructor("tag:yaml.org,2002:timestamp", _Loader.construct_yaml_str)


def load_yaml(data: bytes) -> Any:
    """Parse a user's YAML in UTF-8 or UTF-16, or raise `yaml.YAMLError` or `ValueError`."""
    _check_size(data)
    return yaml.load(data, Loader=_Loader)


def _check_size(data: bytes) -> None:
    """Measure the document before building it: ten lines of aliases can stand for gigabytes."""
    size = repeated = 0.0
    sizes: dict[str | None, float] = {}
    opened: list[tuple[str | None, float]] = []
    event: Any
    for event in yaml.parse(data, Loader=_SafeLoader):
        if isinstance(event, yaml.AliasEvent):
            size += sizes.get(event.anchor, 0)
            repeated += sizes.get(event.anchor, 0)
        elif isinstance(event, yaml.ScalarEvent):
            sizes[event.anchor] = len(event.value) + 1
            size += sizes[event.anchor]
        elif isinstance(event, yaml.CollectionStartEvent):
            opened.append((event.anchor, size))
            sizes[event.anchor] = math.inf  # An alias within its own anchor never ends.
            size += 1
        elif isinstance(event, yaml.CollectionEndEvent):
            anchor, start = opened.pop()
            sizes[anchor] = size - start
        if repeated > _MAX_REPEATED or len(opened) > _MAX_DEPTH:
            what = (
                "its aliases repeat too much" if repeated > _MAX_REPEATED else "it nests too deep"
            )
            raise yaml.YAMLError(f"{what}, in line {event.start_mark.line + 1}")


def read_document(
    path: Path, kind: str, newest_version: int | None, parse: Callable[[bytes], Any] = load_yaml
) -> dict[str, Any]:
    """Return a file's mapping, whose `format_version`, if its kind has one, this release reads."""
    try:
        with path.open("rb") as stream:
            data = stream.read(_MAX_BYTES + 1 if newest_version else -1)
    except OSError as error:
        raise InputError(
            f"Cannot read the {kind} {path}: {error.strerror}. Check the path."
        ) from error
    if newest_version and len(data) > _MAX_BYTES:
        raise InputError(f"{path} is over 1 MB, so it is no {kind}. Check the path.")
    try:
        document = parse(data)
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        problem = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        language = "YAML" if parse is load_yaml else "JSON"
        remedy = "Mend that place"
        if b"\n\t" in data or "\N{NO-BREAK SPACE}".encode() in data:  # Neither can be seen.
            remedy += ", and replace the file's tabs and no-break spaces by plain spaces"
        raise InputError(f"{path} is not valid {language} ({problem}). {remedy}.") from error
    if not isinstance(document, dict):
        raise InputError(f"{path} is no {kind}: it is empty, or has no keys. Check the path.")
    if newest_version:
        remedy = f"Check the path: every {kind} has a line such as `format_version: 1`."
        if (
            version := validate(document, _Versioned, path, remedy).format_version
        ) > newest_version:
            raise InputError(
                f"{path} has {kind} format version {version}, and this release reads up to "
                f"{newest_version}. Update neural_actuator_ros."
            )
    return document


def read_json(path: Path, kind: str, newest_version: int | None = None) -> dict[str, Any]:
    return read_document(path, kind, newest_version, json.loads)


def validate(data: Any, schema: type[T], source: object, remedy: str, at: str = "") -> T:
    """Return `data` as the msgspec type `schema`, or raise an `InputError` that names the place.

    Args:
        schema: A dataclass refuses keys that it does not know; a `Struct` passes over them.
        at: Where `data` stands in its document, if it is not the whole.
    """
    try:
        if is_dataclass(schema) and isinstance(data, dict):
            known = {field.name for field in fields(schema)}
            for key in data.keys() - known:
                raise msgspec.ValidationError(f"Object contains unknown field `{key}`")
        # Not strict, so that text may stand for a number: YAML 1.1 takes 1e-3 for a word.
        return msgspec.convert(data, schema, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$")
        place = place.rstrip("`")
        if field := re.fullmatch(
            r"Object (missing required|contains unknown) field `(.*)`", problem
        ):
            verb = "lacks" if field[1].startswith("missing") else "has the unknown key"
            what = f"{source} {verb} `{f'{at}{place}.{field[2]}'.lstrip('.')}`"
        else:
            name = f"{at}{place}".lstrip(".")
            where = f"`{name}` is" if name else "it holds"
            what = f"{source}: {where} {_shown(data, place)}. {problem}"
        raise InputError(f"{what}. {remedy}") from error


def _shown(value: Any, place: str) -> str:
    with suppress(LookupError, TypeError, ValueError):
        for key, index in re.findall(r"\.([^.[]+)|\[(.*?)\]", place):
            value = value[key or int(index)]
        return reprlib.repr(value)
    return "wrong"


def between(lower: float, upper: float, kind: type = float) -> Any:
    """Return the schema of a number within bounds, which NaN is not."""
    return Annotated[kind, msgspec.Meta(ge=lower, le=upper)]


def with_keys(schemas: dict[str, Any]) -> Any:
    """Return the schema of a mapping that has these keys, such as an arm's joint names."""
    # Unlike a `dict`, a `Struct` names the key in its errors. Its fields must be identifiers.
    keys = {f"key{number}": key for number, key in enumerate(schemas)}
    return msgspec.defstruct("Mapping", [(name, schemas[keys[name]]) for name in keys], rename=keys)


class _Versioned(msgspec.Struct):
    format_version: Annotated[int, msgspec.Meta(ge=1)]
