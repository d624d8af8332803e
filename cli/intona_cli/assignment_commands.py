"""`assignments` and `learners`: a teacher's work on a running service."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, TextIO

import click

from intona_cli import grade_printing as printing
from intona_cli.options import FILE, connect, json_option, missing_option, plain_errors, route, server_option
from intona_cli.printing import lines, notes

Command = Callable[..., None]


def _at_a_service(group: click.Group, name: str, *arguments: str) -> Callable[[Command], click.Command]:
    def register(function: Command) -> click.Command:
        function = server_option(plain_errors()(function))
        for argument in reversed(arguments):
            function = click.argument(argument)(function)
        return group.command(name)(function)

    return register


def _settings(function: Command) -> Command:
    for option in (
        click.option("--sentences", help="Labels, separated by commas. By default all of the set's."),
        click.option("--course", help="A name that a course's assignments share."),
        missing_option,
        click.option("--due-at", help="With its zone, such as 2031-03-01T23:59+09:00."),
        click.option("--max-attempts", help="For each learner and sentence."),
        click.option("--feedback-language", help="Such as ko."),
    ):
        function = option(function)
    return function


def _fields(options: dict[str, Any]) -> dict[str, Any]:
    """Those that were given, as JSON. An empty one is cleared."""
    fields = {name: value or None for name, value in options.items() if value is not None}
    if labels := fields.get("sentences"):
        fields["sentences"] = [label.strip() for label in labels.split(",")]
    if (most := fields.get("max_attempts")) and most.isdecimal():
        fields["max_attempts"] = int(most)
    return fields


def _show(found: Any, as_json: bool, describe: Callable[[Any], str]) -> None:
    click.echo(json.dumps(found, indent=2) if as_json else describe(found))


@click.group()
def assignments() -> None:
    """Set sentences for a class, hand out links, and keep its gradebook."""


@_at_a_service(assignments, "create", "reference_set", "title")
@_settings
def create(url: str, **options: Any) -> None:
    """Make an assignment from a set's id, and print its own."""
    click.echo(connect(url).call("POST", route("assignments"), json=_fields(options)).json()["id"])


@_at_a_service(assignments, "list")
def list_(url: str) -> None:
    """List your assignments, newest first."""
    for each in connect(url).pages(route("assignments")):
        click.echo(printing.assignment_summary(each))


@_at_a_service(assignments, "show", "assignment")
@json_option
def show(assignment: str, as_json: bool, url: str) -> None:
    """Show an assignment's rules and sentences."""
    _show(connect(url).call("GET", route("assignments", assignment)).json(), as_json, printing.assignment)


@_at_a_service(assignments, "edit", "assignment")
@click.option("--title")
@_settings
def edit(assignment: str, url: str, **options: Any) -> None:
    """Change an assignment. An empty value, as in --due-at '', clears it."""
    changed = connect(url).call("PATCH", route("assignments", assignment), json=_fields(options))
    click.echo(printing.assignment(changed.json()))


@_at_a_service(assignments, "delete", "assignment")
@click.confirmation_option(prompt="Delete it with every attempt and grade?")
def delete(assignment: str, url: str) -> None:
    """Delete an assignment with its attempts and grades."""
    connect(url).call("DELETE", route("assignments", assignment))


@_at_a_service(assignments, "links", "assignment")
@click.argument("class_list", type=click.File(encoding="utf-8-sig"))
def links(assignment: str, class_list: TextIO, url: str) -> None:
    """Print a practice link for each line of CLASS_LIST: an id, and after a tab any name."""
    client = connect(url)
    for line in filter(str.strip, class_list):
        learner, _, name = (part.strip() for part in line.partition("\t"))
        person = {"learner": learner, **({"name": name} if name else {})}
        made = client.call("POST", route("assignments", assignment, "tokens"), json=person).json()
        click.echo(f"{lines(learner)}\t{made['url']}")


@_at_a_service(assignments, "revoke", "assignment", "learner")
def revoke(assignment: str, learner: str, url: str) -> None:
    """Stop a learner's links from working."""
    connect(url).call("DELETE", route("assignments", assignment, "tokens", learner))


@_at_a_service(assignments, "gradebook", "assignment")
@json_option
def gradebook(assignment: str, as_json: bool, url: str) -> None:
    """Show each learner's grade."""
    grades = list(connect(url).pages(f"{route('assignments', assignment, 'gradebook')}?limit=1000"))
    _show(grades, as_json, lambda every: "\n".join(map(printing.grade, every)))


@_at_a_service(assignments, "export", "assignment")
@click.option("--out", type=click.Path(file_okay=False, path_type=Path), default=".", show_default=True)
@click.option("--worksheet", type=FILE, help="Moodle's grading worksheet or Canvas's export, to fill in.")
def export(assignment: str, out: Path, worksheet: Path | None, url: str) -> None:
    """Write grades.csv, results.csv and report.xlsx."""
    from intona.export.output import TABLES
    from intona.intake.disk import named

    client = connect(url)
    if worksheet:
        client.upload("PUT", route("assignments", assignment, "worksheet"), [("worksheet", named(worksheet))])
    out.mkdir(parents=True, exist_ok=True)
    for link, address in client.call("GET", route("assignments", assignment)).json()["links"].items():
        (out / TABLES[link]).write_bytes(client.call("GET", address).content)
        click.echo(out / TABLES[link])
    for note in notes(
        [], client.call("GET", route("assignments", assignment, "worksheet")).json()["skipped"]
    ):
        click.echo(note, err=True)


@_at_a_service(assignments, "grade", "assignment", "learner")
@click.option("--sent-no", help="For one sentence, not the whole grade.")
@click.option("--grade", type=float, help="From 0 to 100, in place of ours.")
@click.option("--comment")
@click.option("--accept", is_flag=True, default=None, help="Count the sentence's flagged attempts.")
@click.option("--undo", is_flag=True, help="Give ours back.")
def override(
    assignment: str, learner: str, sent_no: str | None, undo: bool, url: str, **options: Any
) -> None:
    """Override a grade or a score, comment on it, or accept a flagged attempt."""
    fields = {name: value for name, value in options.items() if value is not None}
    if undo == bool(fields):
        raise click.UsageError("Give --grade, --comment or --accept; or else --undo.")
    path = route("assignments", assignment, "gradebook", learner, *filter(None, [sent_no]))
    if undo:
        connect(url).call("DELETE", path)
    else:
        click.echo(printing.grade(connect(url).call("PUT", path, json=fields).json()))


@_at_a_service(assignments, "attempts", "assignment")
@click.option("--learner")
@click.option("--to-check", is_flag=True, default=None, help="Only those that are flagged or have no score.")
@json_option
def attempts(assignment: str, as_json: bool, url: str, **filters: Any) -> None:
    """List attempts, newest first, each with a link to its audio."""
    found = list(connect(url).pages(route("assignments", assignment, "attempts"), **filters))
    _show(found, as_json, lambda every: "\n".join(map(printing.attempt, every)))


@_at_a_service(assignments, "move", "assignment", "attempt")
@click.option("--learner", help="Whose it really is.")
@click.option("--sent-no", help="Which sentence it really is.")
def move(assignment: str, attempt: str, url: str, **options: Any) -> None:
    """Move an attempt to another learner or sentence."""
    moved = connect(url).call(
        "PATCH", route("assignments", assignment, "attempts", attempt), json=_fields(options)
    )
    click.echo(printing.attempt(moved.json()))


@_at_a_service(assignments, "course", "course")
@json_option
def course(course: str, as_json: bool, url: str) -> None:
    """Show each learner's first and best attempts, from week to week."""
    client = connect(url)
    weeks = client.call("GET", f"{route('courses', course)}?limit=1").json()["assignments"]
    _show(
        {"assignments": weeks, "results": list(client.pages(route("courses", course)))},
        as_json,
        printing.course,
    )


@click.group()
def learners() -> None:
    """Show or erase all that a running service holds of one learner."""


@_at_a_service(learners, "show", "learner")
@json_option
def history(learner: str, as_json: bool, url: str) -> None:
    """List a learner's attempts in all your jobs and assignments."""
    found = list(connect(url).pages(route("learners", learner)))
    _show(found, as_json, lambda every: "\n".join(map(printing.attempt, every)))


@_at_a_service(learners, "erase", "learner")
@click.confirmation_option(prompt="Erase this learner's recordings, results and grades for good?")
def erase(learner: str, url: str) -> None:
    """Erase a learner from every job and assignment. Classmates' work stays."""
    connect(url).call("DELETE", route("learners", learner))


COMMANDS = (assignments, learners)
