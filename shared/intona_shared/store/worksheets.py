"""The LMS's own grade sheet that a gradebook's `grades` file fills in."""

from datetime import UTC, datetime

from sqlalchemy import Connection, select, update

from intona.export.grade_files import Handed
from intona.gradebook import Learner
from intona.intake.worksheets import without_learner
from intona_shared.store.database import Database
from intona_shared.store.tables import worksheets


def find_worksheet(database: Database, *gradebook_ids: str | None) -> Handed | None:
    """That of the first of these gradebooks that has one."""
    with database.read() as connection:
        for gradebook_id in filter(None, gradebook_ids):
            if found := connection.execute(select(worksheets).filter_by(gradebook_id=gradebook_id)).first():
                return Handed(bytes(found.data), datetime.fromtimestamp(found.received_at, UTC))
    return None


def remove_from_worksheet(connection: Connection, gradebook_id: str, person: Learner) -> None:
    this = worksheets.c.gradebook_id == gradebook_id
    if (data := connection.scalar(select(worksheets.c.data).where(this))) is not None:
        kept = without_learner(bytes(data), person.name or person.learner, person.lms_id)
        connection.execute(update(worksheets).where(this), {"data": kept})
