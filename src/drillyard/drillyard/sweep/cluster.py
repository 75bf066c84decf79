"""Runs trials on Ray Tune, here or on a cluster. The nodes need no shared disk."""

import contextlib
import dataclasses
import gc
import logging
import os
import secrets
import socket
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from drillyard.core.errors import DrillyardError, InputError, JobError
from drillyard.core.files import write_files
from drillyard.core.progress import tqdm
from drillyard.sweep.trials import Files, Trial, pack, train_trial

CONNECT_TIMEOUT = 5.0
IDLE_NOTICE = 30.0
IDLE_LIMIT = 900.0
ATTEMPTS = 4
# Ray reads these as it is imported.
QUIET = {
    "RAY_USAGE_STATS_ENABLED": "0",
    "RAY_DISABLE_FAILURE_SIGNAL_HANDLER": "1",  # it would answer SIGTERM with a stack dump
    "TUNE_DISABLE_AUTO_CALLBACK_LOGGERS": "1",
    "TUNE_DISABLE_SIGINT_HANDLER": "1",
    "TUNE_WARN_INSUFFICENT_RESOURCE_THRESHOLD_S": "1e9",
    "TUNE_WARN_EXCESSIVE_EXPERIMENT_CHECKPOINT_SYNC_THRESHOLD_S": "0",
}


@dataclasses.dataclass(frozen=True, repr=False)
class _Parcel:
    """Tune turns each result into text for its debug log, which for a large checkpoint takes longer than training."""

    files: Files


def private_cluster_variables() -> dict[str, str]:
    return {
        "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0",  # despite its name, it keeps Ray on loopback on any system
        "RAY_AUTH_TOKEN": secrets.token_hex(32),
        # Even with reporting off, Ray asks clouds' metadata servers where it runs. A proxy with no host stops that.
        "http_proxy": "http://",
        "no_proxy": "127.0.0.1,localhost",
    }


def run_trials(
    trials: Sequence[Trial], code: Mapping[str, Any], address: str | None, workers: int | None
) -> dict[Trial, str]:
    """Train these trials, a core each. Returns why any failed."""
    failures: dict[Trial, str] = {}
    with (
        _connected(address, workers),
        tqdm(total=len(trials), desc="Trials", mininterval=0.5 if sys.stderr.isatty() else 10) as bar,
    ):
        # Tune's own retries can give up on a trial whose node died, and would not begin from its checkpoint.
        for _ in range(ATTEMPTS):
            left = [trial for trial in trials if not trial.is_finished and trial not in failures]
            if left:
                _attempt(left, code, workers, _collector(left, failures, bar))
    unfinished = [trial for trial in trials if not trial.is_finished]
    return {trial: failures.get(trial, f"its worker died {ATTEMPTS} times") for trial in unfinished}


def _attempt(trials: Sequence[Trial], code: Mapping[str, Any], workers: int | None, collector: Any) -> None:
    from ray import tune

    orders = [(pack(trial.folder), str(trial.folder)) for trial in trials]
    # Tune prints a banner that names its scratch folder, however quiet it is told to be.
    with tempfile.TemporaryDirectory(prefix="drillyard-tune-") as storage, contextlib.redirect_stdout(None):
        tune.Tuner(
            tune.with_parameters(_train, orders=orders, code=code, directory=Path.cwd()),
            param_space={"index": tune.grid_search(range(len(trials)))},
            tune_config=tune.TuneConfig(reuse_actors=True, max_concurrent_trials=workers),
            run_config=tune.RunConfig(storage_path=storage, verbose=0, callbacks=[collector]),
        ).fit()


def _train(
    config: dict[str, int], orders: Sequence[tuple[Files, str]], code: Mapping[str, Any], directory: Path
) -> None:
    """Runs on a worker. The user's `code` may be named relative to their working `directory`."""
    from ray import tune

    with contextlib.suppress(OSError):  # a cluster's other nodes need not have it
        os.chdir(directory)
    try:
        train_trial(*orders[config["index"]], code, lambda files: tune.report({"parcel": _Parcel(files)}))
    except Exception as error:  # it would only fail again
        tune.report({"failure": str(error) if isinstance(error, DrillyardError) else repr(error)})
    gc.collect()  # the worker takes another trial, and a learner with its replay is freed no other way


def _collector(trials: Sequence[Trial], failures: dict[Trial, str], bar: tqdm) -> Any:
    from ray import tune

    class Collector(tune.Callback):
        last_busy = last_notice = time.monotonic()

        def on_trial_result(self, *, trial: Any, result: dict, **_: Any) -> None:
            ours = trials[trial.config["index"]]
            if "parcel" in result:
                write_files(ours.folder, result.pop("parcel").files)
            if "failure" in result:
                failures[ours] = result["failure"]

        def on_trial_complete(self, **_: Any) -> None:
            bar.update()

        def on_trial_error(self, *, trial: Any, **_: Any) -> None:
            bar.write(
                f"{trials[trial.config['index']].folder} lost its worker, and will be tried again", sys.stderr
            )

        def on_step_end(self, *, trials: list, **_: Any) -> None:
            now = time.monotonic()
            bar.update(0)
            if any(trial.status == "RUNNING" for trial in trials):
                self.last_busy = self.last_notice = now
            elif now - self.last_busy > IDLE_LIMIT:
                raise JobError(
                    f"the cluster had no free core for {IDLE_LIMIT:g} s; run the sweep again to go on"
                )
            elif now - self.last_notice > IDLE_NOTICE:
                self.last_notice = now
                bar.write("Waiting for a free core on the cluster", sys.stderr)

        def __reduce__(self) -> tuple:
            return tune.Callback, ()  # Tune saves its set-up; the run folders are all that we resume from

    return Collector()


@contextlib.contextmanager
def _connected(address: str | None, workers: int | None) -> Iterator[None]:
    if address:
        _require_listener(address)
    os.environ.update(QUIET if address else QUIET | private_cluster_variables())
    try:
        import ray
        import ray.tune
        from ray.exceptions import RayError
    except ImportError:
        raise JobError("sweeps need Ray: run `make ray`, or pip install 'drillyard[sweep]'") from None
    local = {"num_cpus": workers or len(os.sched_getaffinity(0)), "include_dashboard": False}
    try:
        with contextlib.redirect_stdout(sys.stderr):
            ray.init(
                address or "local",
                logging_level=logging.CRITICAL,
                log_to_driver=False,
                **({} if address else local),
            )
            yield
    except (ConnectionError, RuntimeError, RayError) as error:
        raise error if isinstance(error, DrillyardError) else JobError(f"Ray failed: {error}") from None
    finally:
        ray.shutdown()


def _require_listener(address: str) -> None:
    """Ray itself would try for minutes."""
    host, _, port = address.rpartition(":")
    if not host or "/" in host or not port.isdecimal() or int(port) > 65535:
        raise InputError(f"--address takes the cluster's HOST:PORT, got {address!r}")
    try:
        socket.create_connection((host.strip("[]"), int(port)), CONNECT_TIMEOUT).close()
    except OSError as error:
        raise JobError(f"no Ray cluster answers at {address}: {error.strerror or error}") from None
