"""Write api.md from the docstrings of the public names: python docs/write_reference.py"""

import inspect
import re
from annotationlib import Format
from collections.abc import Iterator
from dataclasses import is_dataclass
from pathlib import Path
from typing import Any

import crossfold
from crossfold import cross_network, splitting, storage, tagging, topics

PAGE = Path(__file__).with_name("api.md")
INTRODUCTION = """# API reference

Written from the docstrings by `python docs/write_reference.py`. [The tutorial](tutorial.md) shows
these names at work."""
# Of the methods, only those that a user calls or overrides.
METHODS = (
    "split select_test select_validation compare_models write_report fit learn score score_posts "
    "update_users recommend find_similar_items explain rerank interactions matrix assign "
    "distributions top_words perplexity build_network iter_losses score_batch create_optimiser"
)
UNLISTED = "Cohort EncodedContent NoTopics build_experiment_history compute_section3_tables "
UNLISTED += "iter_paper_folds learn_content select_cohort"


def render_reference() -> str:
    blocks = [INTRODUCTION]
    for package in crossfold, splitting, cross_network, tagging, topics, storage:
        blocks += [f"## `{package.__name__}`", inspect.getdoc(package) or ""]
        for name in sorted(set(package.__all__) - set(UNLISTED.split()), key=str.lower):
            if callable(value := getattr(package, name)):
                blocks += iter_blocks(f"### `{name}`", name, value)
                for method in filter(vars(value).__contains__, METHODS.split()):
                    function = getattr(value, method)
                    if inspect.isfunction(function) and function.__doc__:
                        blocks += iter_blocks("", f"{name}.{method}", function)
    return "\n\n".join(filter(None, blocks)) + "\n"


def iter_blocks(heading: str, name: str, value: Any) -> Iterator[str]:
    yield heading
    if not (isinstance(value, type) and issubclass(value, Exception)):
        parameters = inspect.signature(value, annotation_format=Format.FORWARDREF).parameters
        plain = (p.replace(annotation=p.empty) for p in parameters.values() if p.name != "self")
        yield f"```python\n{name}{inspect.Signature(list(plain)).format(max_width=90)}\n```"
    text = inspect.cleandoc(value.__doc__ or "")
    if is_dataclass(value) and text.startswith(f"{name}("):
        return
    for paragraph in text.split("\n\n"):
        if paragraph.startswith(">>>"):
            yield f"```pycon\n{paragraph}\n```"
        elif section := re.match(r"(Args|Attributes|Raises|Returns):\n", paragraph):
            entries = re.sub(r"\n {8}", " ", paragraph[section.end() :])
            yield re.sub(r"(?m)^ {4}([\w*, ]+):", r"- `\1`:", entries)
        else:
            yield paragraph


if __name__ == "__main__":
    PAGE.write_text(render_reference(), encoding="utf-8")
