"""Scalars for TensorBoard."""

from __future__ import annotations

import io
import time
from collections.abc import Mapping
from pathlib import Path

from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from mexitrain_env.errors import MexitrainError

# Ours end in the time in nanoseconds. Those of torch's SummaryWriter end in a host's name and more.
EVENT_FILES = f"events.out.tfevents.{'[0-9]' * 19}"


class EventLog:
    """Writes as it is called. SummaryWriter uses a thread, which a full disk ends with a traceback."""

    def __init__(self, folder: Path, first_step: int) -> None:
        folder.mkdir(exist_ok=True)
        self._path = folder / f"events.out.tfevents.{time.time_ns()}"
        self._write(Event(file_version="brain.Event:2"))
        # Has TensorBoard drop what a killed run logged after its last checkpoint.
        self._write(Event(step=first_step + 1, session_log=SessionLog(status=SessionLog.START)))

    def add(self, step: int, scalars: Mapping[str, float]) -> None:
        values = [Summary.Value(tag=tag, simple_value=value) for tag, value in scalars.items()]
        self._write(Event(step=step, summary=Summary(value=values)))

    def _write(self, event: Event) -> None:
        event.wall_time = time.time()
        record = io.BytesIO()
        RecordWriter(record).write(event.SerializeToString())
        try:
            with open(self._path, "ab") as file:
                file.write(record.getvalue())
        except OSError as error:
            raise MexitrainError(
                f"{self._path}: cannot be written: {error.strerror}. Free some space"
            ) from None
