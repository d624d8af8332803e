"""Blobs in an S3 bucket. The endpoint, region and keys are boto3's usual AWS_* variables."""

import base64
import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import boto3
from boto3.exceptions import Boto3Error
from boto3.s3.transfer import TransferConfig
from botocore.config import Config
from botocore.exceptions import BotoCoreError, ClientError

from intona_shared.blobs import CHUNK_BYTES


@contextmanager
def _as_os_errors() -> Iterator[None]:
    try:
        yield
    except ClientError as error:
        missing = error.response["Error"].get("Code") in ("404", "NoSuchKey")
        raise (FileNotFoundError if missing else OSError)(f"S3: {error}") from error
    except (Boto3Error, BotoCoreError) as error:
        raise OSError(f"S3: {error}") from error


def _add_content_md5(request: Any, **_: Any) -> None:
    """boto3 now sends a CRC in its place, and older servers refuse to delete without it."""
    if "Content-MD5" not in request.headers:
        digest = hashlib.md5(request.body, usedforsecurity=False).digest()
        request.headers["Content-MD5"] = base64.b64encode(digest).decode()


class S3Blobs:
    """Make one after forking: a client that a child inherits can hang it."""

    def __init__(self, *, bucket: str, prefix: str) -> None:
        self.bucket = bucket
        self.prefix = f"{prefix}/" if prefix else ""
        config = Config(
            connect_timeout=5,
            read_timeout=20,
            retries={"mode": "standard", "max_attempts": 2},
            # The newer default checksums are refused by several S3-compatible servers.
            request_checksum_calculation="when_required",
            response_checksum_validation="when_required",
        )
        self.client = boto3.session.Session().client("s3", config=config)
        self.client.meta.events.register("before-sign.s3.DeleteObjects", _add_content_md5)

    def put(self, key: str, source: Path) -> None:
        with _as_os_errors():
            self.client.upload_file(
                str(source), self.bucket, self.prefix + key, Config=TransferConfig(use_threads=False)
            )

    def size(self, key: str) -> int | None:
        try:
            with _as_os_errors():
                return int(
                    self.client.head_object(Bucket=self.bucket, Key=self.prefix + key)["ContentLength"]
                )
        except FileNotFoundError:
            return None

    def read(self, key: str, offset: int, size: int) -> Iterator[bytes]:
        if size == 0:  # an empty range cannot be written as a Range header
            return
        with _as_os_errors():
            span = f"bytes={offset}-{offset + size - 1}"
            body = self.client.get_object(Bucket=self.bucket, Key=self.prefix + key, Range=span)["Body"]
            with body:
                yield from body.iter_chunks(CHUNK_BYTES)

    def remove(self, folder: str) -> None:
        with _as_os_errors():
            listing = self.client.get_paginator("list_objects_v2")
            for page in listing.paginate(Bucket=self.bucket, Prefix=f"{self.prefix}{folder}/"):
                if found := [{"Key": each["Key"]} for each in page.get("Contents", [])]:
                    answer = self.client.delete_objects(Bucket=self.bucket, Delete={"Objects": found})
                    if answer.get("Errors"):
                        raise OSError(f"S3 kept {len(answer['Errors'])} objects under {folder}")

    def keys(self, folder: str) -> list[str]:
        with _as_os_errors():
            listing = self.client.get_paginator("list_objects_v2")
            pages = listing.paginate(Bucket=self.bucket, Prefix=f"{self.prefix}{folder}/", Delimiter="/")
            return [
                each["Key"].removeprefix(self.prefix) for page in pages for each in page.get("Contents", [])
            ]
