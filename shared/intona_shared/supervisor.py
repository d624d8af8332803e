"""Keeps child processes running, and leaves none behind."""

import atexit
import logging
import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Mapping
from multiprocessing.process import BaseProcess

STOP_SIGNALS = (signal.SIGTERM, signal.SIGINT, signal.SIGHUP)
RESTART_PAUSE_SECONDS = 1.0  # between starts of one child, so that one that cannot start does not spin
TICK_SECONDS = 0.05
PARENT_CHECK_SECONDS = 0.5

log = logging.getLogger(__name__)


def stop_with_parent(parent: int) -> None:
    """Send ourselves SIGTERM once `parent` has gone, even if it was killed outright.

    For a process that forks. It uses a timer, since macOS cannot fork safely once a thread has started.
    """

    def check(*_: object) -> None:
        if os.getppid() != parent:
            signal.setitimer(signal.ITIMER_REAL, 0)
            os.kill(os.getpid(), signal.SIGTERM)

    signal.signal(signal.SIGALRM, check)
    signal.siginterrupt(signal.SIGALRM, False)
    signal.setitimer(signal.ITIMER_REAL, PARENT_CHECK_SECONDS, PARENT_CHECK_SECONDS)
    atexit.register(signal.setitimer, signal.ITIMER_REAL, 0)  # Python drops its handlers before it ends


def _watch_parent(parent: int) -> None:
    """The same for our children, which never fork, and need the alarm for steps that hang."""
    while os.getppid() == parent:
        time.sleep(PARENT_CHECK_SECONDS)
    os.kill(os.getpid(), signal.SIGTERM)


def _run_child(target: Callable[[], object], parent: int) -> None:
    # A terminal's Ctrl-C goes to its whole process group. Only the supervisor should hear it.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTTOU, signal.SIG_IGN)
    for number in (*STOP_SIGNALS, signal.SIGALRM):
        signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    threading.Thread(target=_watch_parent, args=(parent,), daemon=True, name="parent-watch").start()
    target()


def _start(target: Callable[[], object]) -> BaseProcess:
    process = multiprocessing.get_context("fork").Process(target=_run_child, args=(target, os.getpid()))
    # Until the child has dropped our handlers, a stop signal must wait for it.
    signal.pthread_sigmask(signal.SIG_BLOCK, STOP_SIGNALS)
    process.start()
    signal.pthread_sigmask(signal.SIG_UNBLOCK, STOP_SIGNALS)
    return process


def supervise(
    targets: Mapping[str, Callable[[], object]],
    *,
    grace_seconds: float,
    on_tick: Callable[[], None] = lambda: None,
) -> None:
    """Run each target in a forked child, and start it again whenever it ends, until told to stop.

    Children then get SIGTERM, and SIGKILL after `grace_seconds`.
    """
    stops: list[int] = []
    for number in STOP_SIGNALS:
        if number == signal.SIGTERM or signal.getsignal(number) is not signal.SIG_IGN:  # respect nohup
            signal.signal(number, lambda received, _: stops.append(received))
    children: dict[str, BaseProcess] = {}
    next_start = dict.fromkeys(targets, 0.0)
    try:
        while not stops:
            for name, target in targets.items():
                if name in children and not children[name].is_alive():
                    log.warning(
                        "%s ended with code %s and is being replaced", name, children.pop(name).exitcode
                    )
                if name not in children and time.monotonic() >= next_start[name]:
                    children[name] = _start(target)
                    next_start[name] = time.monotonic() + RESTART_PAUSE_SECONDS
                    log.debug("Started", extra={"fields": {"child": name, "child_pid": children[name].pid}})
            on_tick()
            time.sleep(TICK_SECONDS)
    finally:
        for child in children.values():
            child.terminate()
        deadline = time.monotonic() + grace_seconds
        while any(child.is_alive() for child in children.values()) and time.monotonic() < deadline:
            time.sleep(TICK_SECONDS)
        for child in children.values():
            child.kill()
            child.join()
