"""Reads a multipart body into one file on disk, however many parts it has.

Werkzeug's own form parser keeps a buffer or an open file for each part, and is slow to find their ends.
Here the parts are laid end to end in the pack that becomes the job's audio blob, so memory and
descriptors stay flat.
"""

import hashlib
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import BinaryIO, cast

from flask import Request
from gunicorn.http.errors import ParseException
from multipart import MultipartError, MultipartSegment, PushMultipartParser
from werkzeug.exceptions import ClientDisconnected, RequestEntityTooLarge
from werkzeug.http import parse_options_header

from intona.intake.refusals import over_limit
from intona_service.connections import READ_BYTES, stop_reading
from intona_shared.blobs import read_range, scratch_file
from intona_shared.errors import Problem
from intona_shared.records import Extent
from intona_shared.settings import Settings

MOST_TEXT_BYTES = 16 << 20  # of all text fields and file names together
LONGEST_NAME = 1000


class Pack:
    """Files laid end to end."""

    def __init__(self, file: BinaryIO) -> None:
        self.file = file

    def append(self, chunks: Iterable[bytes]) -> Extent:
        offset = self.file.tell()
        self.file.writelines(chunks)
        return Extent("", offset, self.file.tell() - offset)

    def hashed(self, extent: Extent) -> Extent:
        """With its digest. Most files need none, and hashing takes longer than storing."""
        digest = hashlib.sha256()
        for chunk in self.chunks(extent):
            digest.update(chunk)
        return replace(extent, digest=digest.hexdigest())

    def chunks(self, extent: Extent) -> Iterator[bytes]:
        self.file.flush()
        return read_range(self.file, extent.offset, extent.size)


@dataclass(frozen=True)
class Upload:
    name: str
    extent: Extent
    pack: Pack

    @property
    def size(self) -> int:
        return self.extent.size

    def chunks(self) -> Iterator[bytes]:
        return self.pack.chunks(self.extent)


@dataclass(frozen=True)
class Body:
    parts: dict[str, list[str | Upload]]
    pack: Pack


@contextmanager
def read_body(request: Request, settings: Settings, limit: str) -> Iterator[Body]:
    """The request's fields and files. On exit, whatever was not stored is gone.

    `limit` is the field of Limits that bounds the whole body.
    """
    with ExitStack() as files:
        pack = Pack(files.enter_context(scratch_file(settings)))
        parts: dict[str, list[str | Upload]] = defaultdict(list)
        text_bytes = 0
        for field, file_name, chunks in _parts(request, settings, limit):
            if file_name is not None:
                # An archive may hold files that must not be stored, so it stays out of the pack.
                is_archive = field == "archive" and not parts["archive"]
                target = Pack(files.enter_context(scratch_file(settings))) if is_archive else pack
                upload = Upload(file_name, target.append(chunks), target)
                if len(upload.name) > LONGEST_NAME:
                    raise Problem(422, "invalid_field", "A file's name is too long.", field=field)
                if upload.name or upload.extent.size:  # a form sends neither for an input left empty
                    parts[field].append(upload)
                text_bytes += len(upload.name)
            else:
                text = _text(field, chunks, MOST_TEXT_BYTES - text_bytes)
                parts[field] += [text] if text else []
                text_bytes += len(text)
            text_bytes += len(field)
            if text_bytes > MOST_TEXT_BYTES:
                raise _too_much_text(field)
        yield Body({name: values for name, values in parts.items() if values}, pack)


def refuse_if_silent(error: Exception, request: Request, settings: Settings) -> None:
    """If reading the body timed out, say so, and wait for no more of it."""
    # Werkzeug wraps the error where it limits the body's length.
    if isinstance(error, BlockingIOError) or isinstance(
        error.__cause__ or error.__context__, BlockingIOError
    ):
        stop_reading(request.environ["gunicorn.socket"])
        detail = f"Nothing of the request's body arrived for {settings.silence_seconds} s. Send it again."
        raise Problem(408, "request_timeout", detail)


def _too_much_text(field: str) -> Problem:
    detail = f"The request's text fields and names take more than {MOST_TEXT_BYTES:,} bytes."
    return Problem(413, "limit_exceeded", detail, field=field[:100])


def _text(field: str, chunks: Iterator[bytes], room: int) -> str:
    content = bytearray()
    for chunk in chunks:
        content += chunk
        if len(content) > room:
            raise _too_much_text(field)
    try:
        return content.decode()
    except UnicodeDecodeError:
        detail = f"`{field}` is not UTF-8 text. If it is a file, send it with a file name."
        raise Problem(422, "invalid_field", detail, field=field) from None


def _parts(
    request: Request, settings: Settings, limit: str
) -> Iterator[tuple[str, str | None, Iterator[bytes]]]:
    """Each part's field, file name and content. The content must be read before the next part."""
    events = _events(request, settings, limit)
    for count, segment in enumerate(events, 1):
        assert isinstance(segment, MultipartSegment)
        # Werkzeug also knows `filename*`, in which .NET clients send names that are not ASCII.
        options = parse_options_header(segment.header("Content-Disposition"))[1]
        field = options.get("name", "")
        if count > settings.limits.max_archive_entries:
            raise over_limit(
                "The upload has", "max_archive_entries", settings.limits, unit="parts", field=field
            )
        yield field, options.get("filename"), iter(lambda: cast("bytes", next(events)), None)


def _events(request: Request, settings: Settings, limit: str) -> Iterator[MultipartSegment | bytes | None]:
    """For each part: its header, its chunks, then None."""
    if not request.mimetype and not request.content_length:
        return  # no body at all: the schema names the missing fields
    boundary = request.mimetype_params.get("boundary")
    if request.mimetype != "multipart/form-data" or not boundary:
        raise Problem(415, "unsupported_media_type", "Send the fields as multipart/form-data.")
    too_large = over_limit("The upload has", limit, settings.limits, unit="bytes", field="body")
    room = getattr(settings.limits, limit)
    if (request.content_length or 0) > room:
        raise too_large
    try:
        parser = PushMultipartParser(boundary)
        while not parser.closed:
            data = request.stream.read(READ_BYTES)
            if (room := room - len(data)) < 0:
                raise too_large
            yield from parser.parse(data)
    except (MultipartError, OSError, ParseException, ClientDisconnected, RequestEntityTooLarge) as error:
        refuse_if_silent(error, request, settings)
        detail = "The multipart body is malformed, was cut short, or has a file name that is not UTF-8."
        raise Problem(400, "malformed_body", detail) from error
