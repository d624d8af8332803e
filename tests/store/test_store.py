"""One suite for SQLite and PostgreSQL."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import text
from sqlalchemy.exc import IntegrityError

from intona.results import Entry, new_row
from intona_shared.backend import prepare
from intona_shared.blobs import FolderBlobs
from intona_shared.errors import Problem
from intona_shared.files import OUTPUT
from intona_shared.records import (
    Extent,
    Job,
    Queue,
    ReferenceSet,
    RowOutcome,
    StoredAnalysis,
    StoredRow,
    StoredTake,
    new_id,
)
from intona_shared.settings import SettingError, Settings
from intona_shared.store import (
    analyses,
    crowds,
    ending,
    file_tasks,
    jobs,
    recovery,
    reference_sets,
    removal,
    rows,
    tables,
    tasks,
    webhooks,
)
from intona_shared.store.admission import CHUNK_ROWS, END_CHUNK_ROWS, Contents, admit_job, chunk_rows

TAKE = StoredTake(0, "1", "1.wav", None, Extent("d", 0, 1))


@pytest.fixture(params=["sqlite", "postgresql"])
def settings(request, tmp_path):
    url = request.getfixturevalue("postgres").new_database() if request.param == "postgresql" else ""
    return Settings(data=tmp_path / "data", database_url=url)


@pytest.fixture
def database(settings):
    with closing(prepare(settings)) as opened:
        yield opened


@pytest.fixture
def blobs(tmp_path):
    return FolderBlobs(tmp_path / "blobs")


def admit(database, total=1, new_set=None, **changes):
    now = time.time()
    job = replace(
        Job(new_id(), "default", "batch", "speech", "v", "http://x", now, now + 60, total), **changes
    )
    new_rows = [
        StoredRow(n, new_row(Entry(row=n + 2, sentence="nul \0 한"), "speech"), Extent("d", 0, 1), [0])
        for n in range(total)
    ]
    return admit_job(database, job, Contents(new_rows, [TAKE], new_set=new_set), {"tag"})


def claims(database, task, lease_seconds=60):
    return crowds.claim_tasks(database, task.job_id, task.id, tasks.Lease("w", lease_seconds))


def claim(database, task, lease_seconds=60):
    return next(iter(claims(database, task, lease_seconds)), None)


def commit(database, task, score=1.0, analyses=()):
    waiting = rows.read_rows(database, task.job_id, task.start, task.stop)
    outcomes = [
        RowOutcome(row.position, replace(row.result, status="succeeded", score=score)) for row in waiting
    ]
    following = ending.commit_rows(
        database,
        jobs.find_job(database, task.job_id),
        task,
        outcomes,
        analyses,
        {"seconds:x": 1},
        tasks.Lease("w", 60),
    )
    for last in following or []:
        assert ending.commit_copies(database, last.task, [], None)
    return following is not None


def drain(database, queued):
    while queued:
        _, task, released = claim(database, queued.pop(0))
        queued += released
        assert commit(database, task)


def put(blobs, job_id, tmp_path):
    (source := tmp_path / "source").write_bytes(b"audio")
    blobs.put(f"{job_id}/audio.pack", source)


def test_the_migrations_give_the_schema_that_the_code_describes(database):
    with database.read() as connection:
        assert compare_metadata(MigrationContext.configure(connection), tables.metadata) == []


def test_a_database_from_a_newer_release_is_refused(database, settings):
    with database.write() as connection:
        connection.execute(text("UPDATE alembic_version SET version_num = '9999'"))
    with pytest.raises(SettingError, match="newer"):
        prepare(settings)


def test_a_batch_keeps_two_chunks_in_the_broker_and_each_claim_releases_one(database):
    job, queued = admit(database, 100)
    assert len(queued) == 2
    drain(database, queued)
    ended = jobs.find_job(database, job.id)
    assert (ended.status, ended.succeeded) == ("succeeded", 100)
    assert rows.read_rows(database, job.id, 99, 200)[0].result.sentence == "nul \0 한"


def test_a_commit_waits_for_the_disk_also_after_one_that_did_not(database):
    query, waits = ("PRAGMA synchronous", 2) if database.is_sqlite else ("SHOW synchronous_commit", "on")
    for durable in (True, False, True):
        with database.write(durable=durable) as connection:
            assert (connection.exec_driver_sql(query).scalar() == waits) == durable


def test_a_crowd_has_few_messages_and_every_job_ends_by_them(database):
    admitted = [admit(database, kind="comparison") for _ in range(40)]
    messages = [task for _, released in admitted for task in released]
    assert len(messages) == crowds.PUBLISHED_AHEAD
    sizes = []
    while messages:
        group = claims(database, messages.pop(0))
        sizes.append(len(group))
        for _, task, released in group:
            messages += released
            assert commit(database, task)
    assert (max(sizes), min(sizes), sum(sizes)) == (crowds.MOST_COMPANIONS + 1, 1, 40)
    assert {jobs.find_job(database, job.id).status for job, _ in admitted} == {"succeeded"}


def test_workers_at_once_claim_each_job_of_a_crowd_once(database):
    messages = [task for _ in range(100) for task in admit(database, kind="comparison")[1]]

    def follow(message):
        group = claims(database, message)
        later = [job for each in group for released in each.released for job in follow(released)]
        return [each.job.id for each in group] + later

    with ThreadPoolExecutor(len(messages)) as pool:
        claimed = [job for chain in pool.map(follow, messages) for job in chain]
    assert len(claimed) == len(set(claimed)) == 100


def test_after_a_crash_each_of_a_group_runs_alone(database):
    first, *_ = [task for _ in range(40) for task in admit(database, kind="comparison")[1]]
    group = claims(database, first)
    again = recovery.recover_from(database, "w")
    assert len(group) == len(again) == crowds.MOST_COMPANIONS + 1
    assert [len(claims(database, task)) for task in again] == [1] * len(again)


def test_the_sweeper_publishes_a_crowd_whose_first_jobs_were_canceled(database):
    admitted = [admit(database, kind="comparison")[0] for _ in range(crowds.PUBLISHED_AHEAD + 3)]
    for job in admitted[:-3]:
        ending.cancel_job(database, job.id)
    found = recovery.take_unanswered(database, Queue.QUICK, older_than=60, limit=500)
    assert [task.job_id for task in found] == [job.id for job in admitted[-3:]]


def test_chunks_hold_every_row_once_and_are_small_at_both_ends():
    row = new_row(Entry(), "speech")
    chunks = chunk_rows([StoredRow(n, row, Extent("", 0, 1)) for n in range(1200)])
    assert [position for chunk in chunks for position in chunk] == list(range(1200))
    assert (
        max(len(chunks[0]), len(chunks[-1])) <= END_CHUNK_ROWS < len(chunks[len(chunks) // 2]) == CHUNK_ROWS
    )


def test_the_search_for_copies_is_claimed_with_the_last_rows_and_outlives_its_worker(database):
    job, (first, last) = admit(database, 2)
    commit(database, claim(database, first).task)
    _, task, _ = claim(database, last)
    outcome = RowOutcome(1, replace(rows.read_rows(database, job.id, 1, 2)[0].result, status="succeeded"))
    (search,) = ending.commit_rows(database, job, task, [outcome], [], {}, tasks.Lease("w", 60))
    assert (search.task.kind, search.job.succeeded, claim(database, search.task)) == ("copies", 2, None)
    (again,) = recovery.recover_from(database, "w")
    assert not ending.commit_copies(database, search.task, [], None)
    assert ending.commit_copies(database, claim(database, again).task, [], None)
    assert jobs.find_job(database, job.id).status == "succeeded"


def test_of_many_claims_at_once_one_wins(database):
    _, (task,) = admit(database)
    with ThreadPoolExecutor(8) as pool:
        assert sum(won is not None for won in pool.map(lambda _: claim(database, task), range(8))) == 1


def test_only_the_current_attempt_commits_and_only_once(database):
    job, (task,) = admit(database)
    _, stale, _ = claim(database, task, lease_seconds=-1)
    (again,) = recovery.recover_expired(database)
    _, current, _ = claim(database, again)
    assert [commit(database, stale, 1.0), commit(database, current, 2.0), commit(database, current, 3.0)] == [
        False,
        True,
        False,
    ]
    assert (
        rows.read_rows(database, job.id, 0, 1)[0].result.score,
        jobs.find_job(database, job.id).succeeded,
    ) == (2.0, 1)


def test_a_renewed_lease_is_left_alone(database):
    _, (task,) = admit(database)
    tasks.renew_lease(database, claim(database, task, lease_seconds=-1)[1], 60)
    assert recovery.recover_expired(database) == []


def test_a_task_handed_back_is_published_again_and_counts_no_crash(database):
    _, (task,) = admit(database)
    tasks.hand_back(database, claim(database, task)[1])
    assert recovery.take_unanswered(database, Queue.BATCH, older_than=60, limit=9) == []
    (again,) = recovery.take_unanswered(database, Queue.BATCH, older_than=-1, limit=9)
    assert (again.id, again.crashes) == (task.id, 0)


def test_a_chunk_in_progress_cannot_commit_after_a_cancel(database):
    job, (task,) = admit(database)
    _, claimed, _ = claim(database, task)
    assert ending.cancel_job(database, job.id).canceled == 1
    assert not commit(database, claimed)
    assert rows.read_rows(database, job.id, 0, 1)[0].result.status == "canceled"


def test_the_output_is_packed_after_the_last_figures_and_a_failed_order_can_be_repeated(database):
    job, queued = admit(database, 4)
    drain(database, queued)
    first, second = (claim(database, task)[1] for task in file_tasks.request_file(database, job, OUTPUT))
    assert (
        file_tasks.request_file(database, job, OUTPUT) == []
        and file_tasks.commit_files(database, first, {}) == []
    )
    assert file_tasks.rows_left_to_draw(database, job.id) == 2
    packing = file_tasks.commit_files(database, second, {})
    for _ in range(recovery.MOST_ATTEMPTS):
        packing = recovery.report_failure(database, claim(database, packing[0])[1])
    assert (packing, file_tasks.file_task_state(database, job.id, OUTPUT)) == ([], "failed")
    file_tasks.forget_failed_file(database, job.id, OUTPUT)
    assert file_tasks.request_file(database, job, OUTPUT)


def test_analyses_are_found_only_by_their_owner_and_go_with_their_job(database, blobs):
    job, (task,) = admit(database)
    commit(database, claim(database, task)[1], analyses=[StoredAnalysis(job.id, "d", "v", b"\0data")])
    assert analyses.find_analyses(database, "default", "v", ["d"]) == {"d": b"\0data"}
    assert (
        analyses.find_analyses(database, "other", "v", ["d"])
        == analyses.find_analyses(database, "default", "w", ["d"])
        == {}
    )
    removal.delete_job(database, blobs, job.id)
    assert analyses.find_analyses(database, "default", "v", ["d"]) == {}


def test_deleting_a_set_while_jobs_name_it_never_strands_one(database, blobs, tmp_path):
    for _ in range(10):
        held = ReferenceSet(new_id(), "default", None, None, time.time(), 1)
        check, _ = admit(database, new_set=held, kind="reference_check", reference_set=held.id)
        assert reference_sets.publish_takes(database, "default", held.id, [TAKE]).takes == 1
        removal.delete_job(database, blobs, check.id)
        put(blobs, held.id, tmp_path)
        with ThreadPoolExecutor(4) as pool:
            users = [pool.submit(admit, database, reference_set=held.id) for _ in range(3)]
            pool.submit(removal.delete_set, database, blobs, held.id).result()
        assert all(isinstance(user.exception(), Problem | None) for user in users)
        accepted = [user.result()[0] for user in users if not user.exception()]
        assert (blobs.size(f"{held.id}/audio.pack") is not None) == bool(accepted)
        with ThreadPoolExecutor(3) as pool:
            list(pool.map(lambda job: removal.delete_job(database, blobs, job.id), accepted))
        removal.delete_expired(database, blobs)
        assert blobs.size(f"{held.id}/audio.pack") is None


def test_audio_whose_job_was_never_admitted_is_removed_and_an_admitted_jobs_is_not(
    database, blobs, tmp_path, monkeypatch
):
    monkeypatch.setattr(removal, "UPLOAD_SECONDS", -1)
    lost, kept = new_id(), new_id()
    for job_id in (lost, kept):
        removal.reserve_blobs(database, job_id)
        put(blobs, job_id, tmp_path)
    admit(database, id=kept)
    removal.empty_trash(database, blobs)
    assert [path.name for path in blobs.root.iterdir()] == [kept]


def test_a_job_does_not_expire_before_it_ends(database, blobs):
    job, queued = admit(database, created_at=100.0, expires_at=100.0, idempotency_key="k")
    assert removal.delete_expired(database, blobs) == 0
    with pytest.raises(IntegrityError):
        admit(database, idempotency_key="k")
    drain(database, queued)
    assert jobs.find_job(database, job.id) is None
    admit(database, idempotency_key="k")
    assert removal.delete_expired(database, blobs) == 1


def test_a_due_webhook_goes_to_one_sender(database):
    job, queued = admit(database, webhook_url="http://x")
    assert webhooks.claim_due_webhooks(database, limit=9, lease_seconds=60) == []
    drain(database, queued)
    with ThreadPoolExecutor(6) as pool:
        claims = pool.map(
            lambda _: webhooks.claim_due_webhooks(database, limit=9, lease_seconds=60), range(6)
        )
    assert [(each.id, each.webhook_attempts) for claimed in claims for each in claimed] == [(job.id, 1)]
