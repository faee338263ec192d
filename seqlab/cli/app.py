"""Serve the app from any folder, for `seqlab app`."""

import errno
import os
import socket
from contextlib import ExitStack, suppress
from urllib.parse import urlsplit

import psutil

from seqlab.classroom.hosting import CLASS_CODE, CLASSROOM, PUBLIC_URL, Hosting, checked_code, checked_url, read_hosting
from seqlab.container import allow_many_open_files
from seqlab.folders import find_app
from seqlab.runs.server import shared_server
from seqlab.settings import InputError

LOOPBACK, EVERY_INTERFACE = "127.0.0.1", "0.0.0.0"
USUAL_PORT, HIGHEST_PORT = 8501, 65535


def choose_hosting(classroom: bool, public_url: str | None, class_code: str | None) -> None:
    """A flag sets its variable, which is what the pages read."""
    if classroom:
        os.environ[CLASSROOM] = "1"
    if public_url is not None:
        os.environ[PUBLIC_URL] = checked_url(public_url, "--public-url")
    if class_code is not None:
        os.environ[CLASS_CODE] = checked_code(class_code, "--class-code")


def serve(port: int | None, for_a_class: bool = False, cluster: str | None = None) -> int:
    """Run the app in this process until it is stopped. Without a port, it takes a free one from 8501 up."""
    hosting = read_hosting(os.environ)
    hosted = for_a_class or hosting != Hosting()
    address = EVERY_INTERFACE if for_a_class else LOOPBACK
    # A flag outranks Streamlit's environment variables and config files, so none of them can widen the address.
    flags = [f"--server.address={address}"]
    if port is not None:
        check_port(port, address)
    elif hosted:
        port = _free_port()  # it goes into the printed links
    if port is not None:
        flags.append(f"--server.port={port}")
    script = find_app()
    allow_many_open_files()

    # Workers first: they load torch while this process is still loading Streamlit.
    shared_server().scheduler.cpu.warm_up()
    with ExitStack() as stack:
        if cluster is not None:
            from seqlab.runs.cluster import cluster_workers

            shared_server().scheduler.cluster = stack.enter_context(cluster_workers(cluster))
        if hosted and port:
            flags += _host(hosting, port, for_a_class)

        from seqlab.ui.serve import serve_script

        serve_script(script, flags)
    return 0


def _host(hosting: Hosting, port: int, on_the_network: bool) -> list[str]:
    """Prints the addresses, and returns the flags that Streamlit needs."""
    classroom = shared_server().classroom
    classroom.host(hosting)
    host, *others = (local_addresses() if on_the_network else []) or [LOOPBACK]
    if on_the_network:
        classroom.open(f"http://{host}:{port}")
    if classroom.is_open:
        lines = classroom.invitation("" if hosting.public_url else f"http://{LOOPBACK}:{port}")
    else:
        lines = [f"Links begin with {hosting.public_url}", f"Visitors have no limits. For a class, set {CLASSROOM}=1."]
    if not on_the_network:
        lines.append(f"It listens on {LOOPBACK}:{port} only, for a proxy. --classroom opens it to the network.")
    elif host == LOOPBACK:
        lines.append("This machine seems to be on no network, so students cannot reach it yet.")
    elif others and not hosting.public_url:
        lines[0] += f"   (this machine is also {', '.join(others)})"
    print("", *lines, "", sep="\n", flush=True)

    public = urlsplit(hosting.public_url)
    # Without browser.serverAddress, Streamlit would ask an outside server for this machine's public address.
    flags = [f"--browser.serverAddress={public.hostname or host}", "--server.headless=true"]
    if public.hostname:
        flags.append("--logger.hideWelcomeMessage=true")  # it would print the public name with the inner port
    if public.scheme == "https":  # an upload needs Streamlit's own cookie, even inside another site's frame
        flags += ["--server.xsrfCookieSameSite=none", "--server.xsrfCookiePartitioned=true"]
    return flags


def local_addresses() -> list[str]:
    """This machine's IPv4 addresses. Those of containers and virtual machines come last."""
    up = [name for name, state in psutil.net_if_stats().items() if state.isup]
    virtual = ("docker", "br-", "veth", "virbr", "vmnet", "vmware", "vbox", "virtualbox", "utun", "tun", "bridge")
    found = psutil.net_if_addrs()
    return [
        entry.address
        for name in sorted(up, key=lambda name: name.lower().startswith(virtual))
        for entry in found.get(name, [])
        if entry.family == socket.AF_INET and not entry.address.startswith(("127.", "169.254."))
    ]


def _free_port() -> int:
    for port in range(USUAL_PORT, USUAL_PORT + 100):
        with suppress(InputError):
            check_port(port, EVERY_INTERFACE)
            return port
    raise InputError(f"Ports {USUAL_PORT} to {USUAL_PORT + 99} are all in use. Choose another with --port.")


def check_port(port: int, address: str = LOOPBACK) -> None:
    """Refuse a port that the server could not listen on, before any time is spent on starting it."""
    if not 1 <= port <= HIGHEST_PORT:
        raise InputError(f"port must be from 1 to {HIGHEST_PORT}, not {port}.")
    if address == EVERY_INTERFACE:  # Windows grants this while loopback is taken, and sends the presenter's link there
        check_port(port, LOOPBACK)
    with socket.socket() as trial:
        # Accept a port that a server has only just left. On Windows this option would accept a busy one too.
        if os.name != "nt":
            trial.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            trial.bind((address, port))
        except OSError as error:
            cause = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
            raise InputError(
                f"Port {port} {cause}. Choose another from 1024 to {HIGHEST_PORT}, or leave out --port for a free one."
            ) from error
