"""Options that mean the same in every command."""

import tomllib
from typing import Annotated, Any

import typer

from crawlmill.cli import completion
from crawlmill.cli.components import parse_weights
from crawlmill.cores import MAX_WORKERS
from crawlmill.errors import CrawlmillError

Out = Annotated[
    str, typer.Option("--out", "-o", metavar="DIR", help="The dataset: created, resumed or added to.")
]
DatasetFolder = Annotated[str, typer.Argument(metavar="DIR", help="A dataset.")]
Recipe = Annotated[
    str,
    typer.Option(
        metavar="NAME|FILE",
        help="A built-in recipe, a TOML file, or a dataset's manifest.json.",
        autocompletion=completion.recipes,
    ),
]
Set = Annotated[
    list[str] | None,
    typer.Option(
        "--set",
        metavar="KEY=VALUE",
        help="Change a setting, such as dedup.bands=20. May be repeated.",
        autocompletion=completion.settings,
    ),
]
Workers = Annotated[
    int | None,
    typer.Option(metavar="N", min=1, max=MAX_WORKERS, help="Worker processes. [default: one for each core]"),
]
FromNowOn = Annotated[
    bool,
    typer.Option("--from-now-on", help="Accept a recipe that differs from the dataset's, for new documents."),
]
Broker = Annotated[
    str | None, typer.Option(metavar="kafka://HOST:PORT", help="Run as a stream on this Kafka cluster.")
]
Job = Annotated[
    str | None, typer.Option(metavar="NAME", help="The job's name on the broker. [default: crawlmill]")
]
Agents = Annotated[
    str | None,
    typer.Option(
        metavar="NAMES", help="Run only these of crawl,extract,filter,score,dedup,sink here, or none."
    ),
]
Metrics = Annotated[
    str | None, typer.Option(metavar="[HOST:]PORT", help="Serve /metrics, /healthz and a live view here.")
]


def parse_settings(assignments: list[str] | None) -> dict[str, Any]:
    """Each value is TOML if it can be, and else a string."""
    settings: dict[str, Any] = {}
    for assignment in assignments or ():
        key, equals, value = (part.strip() for part in assignment.partition("="))
        if not key or not equals:
            raise CrawlmillError(f"--set takes KEY=VALUE, such as dedup.bands=20, and not {assignment!r}")
        if key == "mix.weights" or key.startswith("mix.weights."):  # a name may hold dots and slashes
            written = value if key == "mix.weights" else assignment.strip().removeprefix("mix.weights.")
            settings.setdefault("mix.weights", {}).update(parse_weights("mix.weights", [written]))
            continue
        try:
            settings[key] = tomllib.loads(f"value = {value}")["value"]
        except (tomllib.TOMLDecodeError, RecursionError):
            settings[key] = value
    return settings
