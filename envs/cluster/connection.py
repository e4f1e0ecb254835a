"""Joining a Ray cluster, or starting one that nothing outside this machine hears of."""

import logging
import os
import signal
import site
import socket
import tempfile
import threading
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

import ray
from ray._private import accelerators, ray_constants
from ray._private.authentication.authentication_token_setup import ensure_token_if_auth_enabled

from envs.errors import UserError

LOOPBACK = "127.0.0.1"
ANSWER_SECONDS = 10.0


@contextmanager
def connected(address: str) -> Iterator[None]:
    """A connection that the caller made with `ray.init` is used, and left open."""
    host = _checked_host(address)
    if ray.is_initialized():
        joined = ray.get_runtime_context().gcs_address
        if address not in ("auto", joined):
            raise UserError(f'This process has joined Ray at {joined} already, so pass ray="auto".')
        yield
        return
    with ExitStack() as stack:
        if threading.current_thread() is threading.main_thread():  # Ray replaces the handler.
            stack.callback(signal.signal, signal.SIGTERM, signal.getsignal(signal.SIGTERM))
        if address == "local" or host in (LOOPBACK, "localhost"):
            stack.enter_context(_on_loopback())
        if address == "local":
            folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="league-ray-")))
            stack.callback(ray.shutdown)
            _start(folder)
        else:
            stack.callback(ray.shutdown)
            _join(address)
        yield


@contextmanager
def starting_closed(folder: Path) -> Iterator[dict[str, Any]]:
    """Keep the nodes that start within the block from contacting anyone. Yield their options.

    Even with usage statistics off, a head asks three cloud metadata servers where it runs, unless
    its home holds a cluster launcher's file. So `folder` becomes its home, and gets such a file.
    """
    (folder / "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
    variables = {
        "HOME": str(folder),
        "PYTHONUSERBASE": site.getuserbase(),
        "RAY_USAGE_STATS_ENABLED": "0",
        "RAY_USAGE_STATS_REPORT_URL": "nowhere",  # A head may report that it does not report.
        "RAY_enable_worker_prestart": "0",
        "RAY_prestart_worker_first_driver": "0",
    }
    ensure_token_if_auth_enabled()  # The token that admits a driver stays in the real home.
    if (token := Path.home() / ".ray" / "auth_token").exists():
        variables["RAY_AUTH_TOKEN_PATH"] = os.environ.get("RAY_AUTH_TOKEN_PATH", str(token))
    # A count that is given is not detected, and finding a TPU would ask a metadata server too.
    kinds = accelerators.get_all_accelerator_resource_names() - {"GPU"}
    with _on_loopback(), _environment(variables):
        yield {"include_dashboard": False, "num_gpus": 0, "resources": dict.fromkeys(kinds, 0)}


def _start(folder: Path) -> None:
    at_home = {"env_vars": {"HOME": str(Path.home())}}
    with starting_closed(folder) as options:
        _init("local", _node_ip_address=LOOPBACK, runtime_env=at_home, **options)


def _join(address: str) -> None:
    try:
        _init(address)
    except (ConnectionError, RuntimeError, ray.exceptions.RayError) as error:
        raise UserError(f"Cannot join the Ray cluster at {address}: {error}") from error


def _init(address: str, **options: Any) -> None:
    ray.init(address, log_to_driver=False, logging_level=logging.WARNING, **options)


def _checked_host(address: object) -> str | None:
    """Refuse at once an address at which nothing listens, which Ray would try for minutes."""
    if address in ("local", "auto"):
        return None
    host, _, port = str(address).rpartition(":")
    if not host or "/" in host or not (port.isdecimal() and 0 < int(port) < 2**16):
        raise UserError(f"--ray takes local, auto or the head's HOST:PORT, not '{address}'.")
    try:
        socket.create_connection((host.strip("[]"), int(port)), ANSWER_SECONDS).close()
    except (OSError, UnicodeError) as error:
        raise UserError(f"No Ray cluster answers at {address}: {error}.") from None
    return host


@contextmanager
def _on_loopback() -> Iterator[None]:
    """Ray would swap 127.0.0.1 for the address that it finds by aiming a socket at 8.8.8.8.

    Despite its name the variable works on Linux too, but this process read it on import.
    """
    usual, ray_constants.ENABLE_RAY_CLUSTER = ray_constants.ENABLE_RAY_CLUSTER, False
    try:
        with _environment({ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0"}):
            yield
    finally:
        ray_constants.ENABLE_RAY_CLUSTER = usual


@contextmanager
def _environment(variables: Mapping[str, str]) -> Iterator[None]:
    usual = {name: os.environ[name] for name in variables if name in os.environ}
    os.environ.update(variables)
    try:
        yield
    finally:
        for name in variables:
            del os.environ[name]
        os.environ.update(usual)
