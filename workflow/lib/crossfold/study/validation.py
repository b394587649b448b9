"""Validation of a study file against the schema, with messages that name the key."""

import re
from collections.abc import Iterable, Iterator
from copy import deepcopy
from datetime import date
from functools import cache, reduce
from pathlib import Path
from typing import Any

import yaml
from jsonschema import Draft202012Validator, ValidationError

from crossfold.api.tasks import load_tasks
from crossfold.data.table_settings import TABLE_SETTINGS
from crossfold.errors import InputError, suggest_choice
from crossfold.evaluation.task import Task
from crossfold.study.package_paths import WORKFLOW_ROOT

EXPONENT = re.compile(r"[-+]?\d+\.?\d*[eE][-+]?\d+")
OCTAL = re.compile(r"0\d+")
STRING_TAG = "tag:yaml.org,2002:str"
NUMERIC_KEYS = ("settings", "search", "by", "within")
TYPE_DESCRIPTIONS = {
    "object": "keys and values",
    "array": "a list, such as [a, b]",
    "string": "text",
    "integer": "an integer",
    "number": "a number",
    "boolean": "true or false",
}


def read_study(
    files: Iterable[str | Path], overrides: dict[str, Any] | None = None
) -> dict[str, Any]:
    """Merge `files` and `overrides` as Snakemake does: key by key, with the last one winning."""
    return reduce(_merge_configs, [*map(read_study_file, files), overrides or {}])


def read_study_file(path: str | Path) -> dict[str, Any]:
    """Parse a study file. Names stay strings, and duplicate keys and octals are refused."""
    text = Path(path).read_bytes()
    if str(path).lower().endswith(".json"):
        text = text.replace(b"\t", b" ")  # JSON is YAML, but for its tabs
    try:
        loader = yaml.SafeLoader(text)
        if (root := loader.get_single_node()) is None:
            return {}
        for problem in _find_yaml_problems(root):
            raise InputError(f"{path}, {problem}")
        config = loader.construct_document(root)
    except yaml.YAMLError as error:
        cause = " ".join(str(error).replace('in "<byte string>", ', "at ").split())
        raise InputError(f"{path} is not valid YAML: {cause}") from error
    # Where the schema expects a string, `1.10` and `no` are the text that was typed.
    for mismatch in _list_schema_errors(_normalise_values(config)):
        expects_string = mismatch.validator == "type" and "string" in str(mismatch.validator_value)
        if expects_string and isinstance(mismatch.instance, int | float):
            reduce(_get_child_node, mismatch.absolute_path, root).tag = STRING_TAG
    return loader.construct_document(root)


def validate_study(config: Any) -> dict[str, Any]:
    """Return the normalised `config`, or raise InputError for its first schema error."""
    config = _normalise_values(config)
    if errors := _list_schema_errors(config):
        # A misspelt key is also a missing one, and the spelling is reported.
        error = min(errors, key=lambda error: error.validator != "additionalProperties")
        location = ".".join(map(str, error.absolute_path)) or "the top level"
        raise InputError(f"In the study file, at {location}: {_describe_error(error)}")
    return config


def _list_schema_errors(config: Any) -> list[ValidationError]:
    return list(Draft202012Validator(_build_schema(load_tasks(config))).iter_errors(config))


def _merge_configs(first: Any, second: Any) -> Any:
    if not (isinstance(first, dict) and isinstance(second, dict)):
        return second
    return first | {key: _merge_configs(first.get(key), value) for key, value in second.items()}


def _get_child_node(node: yaml.Node, step: str | int) -> yaml.Node:
    if isinstance(step, int):
        return node.value[step]
    return {key.value: value for key, value in node.value}[step]


def _build_schema(tasks: dict[str, Task]) -> dict[str, Any]:
    """Return the study schema with a section for each of `tasks`, extended by its own keys."""
    schema = deepcopy(_parse_schema(WORKFLOW_ROOT / "workflow/schemas/study.schema.yaml"))
    schema["$defs"]["table"]["properties"] |= TABLE_SETTINGS
    for name, task in tasks.items():
        section = schema["properties"][name] = deepcopy(schema["$defs"]["section"])
        extra = deepcopy(_parse_schema(task.schema)) if task.schema else {}
        keys = section["properties"]
        keys |= extra.get("section", {})
        keys["claims"]["items"]["properties"] |= extra.get("claim", {})
        if dataset := extra.get("dataset"):
            dataset["properties"] |= schema["$defs"]["pooling"]
            dataset["properties"]["catalog"] = schema["$defs"]["text"]  # which brings the tables
            required = dataset.pop("required", [])
            dataset |= {"if": {"required": ["catalog"]}, "else": {"required": required}}
            if "path" in task.inputs:
                dataset["properties"] |= schema["$defs"]["table"]["properties"]
            keys["datasets"]["additionalProperties"] |= {
                "then": extra["simulated"],
                "else": dataset,
            }
    return schema


@cache
def _parse_schema(path: str | Path) -> dict[str, Any]:
    return yaml.load(Path(path).read_bytes(), yaml.CSafeLoader)


def _describe_error(error: ValidationError) -> str:
    schema: Any = error.schema
    value: Any = error.instance
    match error.validator:
        case "additionalProperties":
            key = next(key for key in value if key not in schema["properties"])
            return f"there is no key '{key}'. {suggest_choice(key, schema['properties'])}"
        case "enum":
            return f"{value!r} is not allowed. {suggest_choice(value, map(str, schema['enum']))}"
        case "type":
            types = [schema["type"]] if isinstance(schema["type"], str) else schema["type"]
            actual = "nothing" if value is None else repr(value)
            expected = " or ".join(TYPE_DESCRIPTIONS[name] for name in types)
            return f"found {actual}, but expected {expected}."
        case "pattern":
            return f"{value!r} is not allowed: {schema['description']}."
    return f"{error.message}."


def _normalise_values(value: Any, is_numeric: bool = False, has_name_keys: bool = False) -> Any:
    """Convert keys and dates to strings and, where `is_numeric`, a string like `1e-3` to float."""
    if isinstance(value, dict):
        for key in (key for key in value if not (is_numeric or isinstance(key, str))):
            raise InputError(f"YAML has read a name in the study as {key!r}. Put it in quotes.")
        numeric_keys = () if has_name_keys else NUMERIC_KEYS
        return {
            str(key): _normalise_values(part, is_numeric or key in numeric_keys, key == "datasets")
            for key, part in value.items()
        }
    if isinstance(value, list):
        return [_normalise_values(part, is_numeric) for part in value]
    if isinstance(value, date):
        return value.isoformat()
    if is_numeric and isinstance(value, str) and EXPONENT.fullmatch(value):
        return float(value)
    return value


def _find_yaml_problems(node: yaml.Node | None) -> Iterator[str]:
    if isinstance(node, yaml.MappingNode):
        seen = set()
        for key, value in node.value:
            if str(key.value) in seen:
                yield f"line {key.start_mark.line + 1}: the key '{key.value}' is given twice."
            seen.add(str(key.value))
            if isinstance(key, yaml.ScalarNode) and key.value != "<<":
                key.tag = STRING_TAG  # a key is a name, as typed
            yield from _find_yaml_problems(value)
    elif isinstance(node, yaml.SequenceNode):
        for part in node.value:
            yield from _find_yaml_problems(part)
    elif node and node.tag.endswith(":int") and OCTAL.fullmatch(node.value):
        line = node.start_mark.line + 1
        yield f"line {line}: YAML reads {node.value} as octal. Quote it, or drop the leading zero."
