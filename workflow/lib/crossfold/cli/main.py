"""The commands and their options. Imports are deferred, so that `--help` is fast."""

import atexit
import gc
import os
import sys
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
from typer import Argument, Option

from crossfold.errors import exit_on_input_error

app = typer.Typer(
    help="Rerun two recommender papers, on their data or on yours.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

StudyArgument = Annotated[Path, Argument(metavar="STUDY", help="A study file.")]
LengthOption = Annotated[int, Option("-k", min=1, help="The length of each list.")]
OutputOption = Annotated[
    Path | None,
    Option("--output", "-o", help="A new .csv, .jsonl or .parquet file. Default: CSV on stdout."),
]
ClassStudyOption = Annotated[Path | None, Option(help="The study that declares your own class.")]
ForceOption = Annotated[bool, Option("--force", help="Replace the output file if it exists.")]
READ_HELP = "A table setting for the file, such as columns.user=userId or encoding=cp1252."
ReadOption = Annotated[list[str] | None, Option("--read", metavar="KEY=VALUE", help=READ_HELP)]
SPLITTER_HELP = (
    "leave_last_out (the default), random_holdout, global_time, rolling, cold_start_users, or "
    "given (the default with --test)."
)


def _file_option(description: str) -> Any:
    return Option(metavar="FILE", help=description)


@app.callback(invoke_without_command=True)
def show_version(
    version: Annotated[bool, Option("--version", help="Show the version.")] = False,
) -> None:
    if version:
        from crossfold.study.package_paths import get_version

        typer.echo(f"crossfold {get_version()}")
        raise typer.Exit


@app.command(
    context_settings={"allow_extra_args": True, "ignore_unknown_options": True},
    options_metavar="[STUDY] [SNAKEMAKE'S OPTIONS AND TARGETS]",
)
def run(
    context: typer.Context,
    verbose: Annotated[bool, Option("--verbose", help="Show Snakemake's own output.")] = False,
) -> None:
    """Run a study, or with none the simulated default study.

    All cores are used unless --cores says otherwise. `--profile slurm` runs on a cluster.
    """
    from crossfold.cli.launch import launch_study

    launch_study(context.args, verbose)


@app.command()
def init(
    context: typer.Context,
    study: StudyArgument = Path("study.yaml"),
    target: Annotated[str | None, _file_option("Interactions: user, item, perhaps time.")] = None,
    read: ReadOption = None,
    test: Annotated[str | None, _file_option("A given test table.")] = None,
    validation: Annotated[str | None, _file_option("A given validation table.")] = None,
    source_domain: Annotated[list[str] | None, _file_option("Another domain's rows.")] = None,
    shared_users_below: Annotated[
        int | None, Option(help="Higher user ids are other people in each domain.")
    ] = None,
    source: Annotated[str | None, _file_option("Posts: user, time, text.")] = None,
    items: Annotated[str | None, _file_option("Texts: item, text.")] = None,
    attributes: Annotated[str | None, _file_option("A JSON map, or item, attribute.")] = None,
    min_rating: Annotated[str | None, Option(help="The lowest that counts, or none.")] = None,
    event: Annotated[list[str] | None, Option(help="An event that counts, or all.")] = None,
    core: Annotated[int | None, Option(help="Keep users and items with so many rows.")] = None,
    splitter: Annotated[str | None, Option(help=SPLITTER_HELP)] = None,
    test_fraction: Annotated[float | None, Option(help="Of items, or of users.")] = None,
    test_from: Annotated[str | None, Option(help="The date at which global_time tests.")] = None,
    refit: Annotated[bool | None, Option(help="Learn from validation rows too.")] = None,
    validation_history: Annotated[
        bool | None, Option(help="With --no-refit, count them as their user's history.")
    ] = None,
    sampled_negatives: Annotated[int | None, Option(help="Rank against so many items.")] = None,
    sampling: Annotated[str | None, Option(help="with_replacement or without_replacement.")] = None,
    repeat_items: Annotated[bool | None, Option(help="Keep a user's items as candidates.")] = None,
    model: Annotated[list[str] | None, Option("--model", "-m", help="Default: by data.")] = None,
    metric: Annotated[list[str] | None, Option(help="Default: ndcg@10 and recall@10.")] = None,
    no_tune: Annotated[bool | None, Option("--no-tune", help="Use default settings.")] = None,
) -> None:
    """Write a study file: a commented one to start from, or with --target one that is ready.

    Repeat --read, --source-domain, --event, --model and --metric for several.
    """
    from crossfold.cli.init import write_study_file

    options = {name: value for name, value in context.params.items() if value not in (None, (), [])}
    write_study_file(study, {name: options[name] for name in options if name != "study"})


@app.command()
def check(study: StudyArgument) -> None:
    """Validate a study file, read its data, and estimate the run's time."""
    from crossfold.cli.check import iter_check_lines

    for line in iter_check_lines(study):
        typer.echo(line)


@app.command()
def datasets(
    names: Annotated[list[str] | None, Argument(help="Default: list them all.")] = None,
    download: Annotated[bool, Option("--download", help="Download, build and verify.")] = False,
) -> None:
    """Show the catalog of public datasets, or the details of some, or download them."""
    from crossfold.cli.datasets import iter_dataset_lines

    for line in iter_dataset_lines(names or [], download):
        typer.echo(line)


@app.command()
def fit(
    study: StudyArgument,
    model: Annotated[str, Option("--model", "-m", help="A model's name, or `best` after a run.")],
    output: Annotated[Path, Option("--output", "-o", help="The file to save the model in.")],
    dataset: Annotated[str | None, Option("--dataset", "-d", help="If there are several.")] = None,
    threads: Annotated[int, Option(min=1, help="They do not change the result.")] = 1,
    no_tune: Annotated[bool, Option("--no-tune", help="Even if the study tunes.")] = False,
    force: ForceOption = False,
) -> None:
    """Tune one model if the study tunes, train it on all of a dataset, and save it."""
    from crossfold.cli.fit import fit_and_save

    fit_and_save(study, dataset, model, output, threads, force, not no_tune)


@app.command()
def recommend(
    model: Annotated[Path, Argument(help="A file that `crossfold fit` saved.")],
    user: Annotated[str | None, Option(help="The user of one query.")] = None,
    item: Annotated[str | None, Option(help="The item of one tag query.")] = None,
    queries: Annotated[Path | None, Option(help="A table of user (item, time, text).")] = None,
    text: Annotated[
        list[str] | None,
        Option(help="The text of an item to tag, or a new user's post; repeat it."),
    ] = None,
    posts: Annotated[Path | None, Option(help="A table of new users' posts: user, text.")] = None,
    candidates: Annotated[Path | None, Option(help="A table of the allowed items: item.")] = None,
    exclude: Annotated[Path | None, Option(help="A table of pairs to omit: user, item.")] = None,
    k: LengthOption = 10,
    explain: Annotated[bool, Option("--explain", help="Say why each answer is listed.")] = False,
    study: ClassStudyOption = None,
    read: ReadOption = None,
    output: OutputOption = None,
    force: ForceOption = False,
) -> None:
    """Answer one query, or a file of them, from a saved model."""
    from crossfold.cli.options import create_table_writer, parse_table_spec
    from crossfold.cli.recommend import recommend_from_file
    from crossfold.evaluation.serving import RecommendRequest

    write = create_table_writer(output, force)
    files = (
        path and parse_table_spec(path, read) for path in (queries, posts, candidates, exclude)
    )
    write(recommend_from_file(model, RecommendRequest(user, item, text, *files), k, study, explain))


@app.command()
def similar(
    model: Annotated[Path, Argument(help="An item model that `crossfold fit` saved.")],
    item: Annotated[list[str] | None, Option(help="An item; repeat it for several.")] = None,
    queries: Annotated[Path | None, Option(help="A table of items: item.")] = None,
    k: LengthOption = 10,
    study: ClassStudyOption = None,
    read: ReadOption = None,
    output: OutputOption = None,
    force: ForceOption = False,
) -> None:
    """List the items that a saved model finds most similar to some items."""
    from crossfold.cli.options import create_table_writer, parse_table_spec
    from crossfold.cli.recommend import find_similar_from_file

    write = create_table_writer(output, force)
    table = parse_table_spec(queries, read) if queries else None
    write(find_similar_from_file(model, item, table, k, study))


@app.command()
def rerank(
    lists: Annotated[Path, Argument(help="Scored tags: user, item, tag, and score or rank.")],
    train: Annotated[Path, Option(help="The taggings that the lists were learnt from.")],
    scale: Annotated[
        Literal["linear", "log"],
        Option(help="linear for scores that are never negative, log for log-odds and the like."),
    ],
    k: LengthOption = 5,
    adapt: Annotated[
        Literal["none", "user", "item", "both"],
        Option(help="Keep a new list only if it is nearer this profile."),
    ] = "none",
    read: ReadOption = None,
    read_train: Annotated[
        list[str] | None,
        Option(metavar="KEY=VALUE", help="As --read, for --train; format=hetrec too."),
    ] = None,
    output: OutputOption = None,
    force: ForceOption = False,
) -> None:
    """Apply FoldCons to a file of scored tags."""
    from crossfold.cli.options import create_table_writer, parse_table_spec
    from crossfold.core.list_scores import check_score_column
    from crossfold.data.datasets import read_table, read_taggings
    from crossfold.tagging.foldcons import FoldCons

    write = create_table_writer(output, force)
    scored, _ = read_table(spec := parse_table_spec(lists, read), "tag_lists")
    check_score_column(scored, ["user", "item"], spec)
    taggings, _ = read_taggings(parse_table_spec(train, read_train))
    write(FoldCons(scale=scale, adapt=adapt).fit(taggings).rerank(scored, k))


@app.command()
def summarise(
    results: Annotated[Path, Argument(help="The results directory of a finished study.")],
    page: Annotated[Path, Argument(help="The Markdown file to write; figures go beside it.")],
) -> None:
    """Write a study's verdicts and main figures as Markdown."""
    from crossfold.study.summary import write_summary

    write_summary(results, page)


@app.command()
def compare(
    first: Annotated[Path, Argument(help="The results directory of a finished study.")],
    second: Annotated[Path, Argument(help="Another.")],
) -> None:
    """Show what differs between two results: settings, data, software, scores and verdicts."""
    from crossfold.cli.compare import iter_differences

    for line in iter_differences(first, second):
        typer.echo(line)


def main() -> None:
    # Garbage collection would take a third of a short command's time, and more at exit.
    gc.set_threshold(500_000)
    atexit.register(gc.freeze)
    with exit_on_input_error():
        try:
            app()
        except SystemExit as exit_request:
            if not exit_request.code and _is_builtin_query(sys.argv[1:]):
                sys.stdout.flush()
                os._exit(0)  # all is written, and unloading the libraries takes a tenth of the time
            raise


def _is_builtin_query(arguments: list[str]) -> bool:
    """A user's own class, which needs --study, may still have files to close."""
    return arguments[:1] == ["recommend"] and not any(a.startswith("--study") for a in arguments)
