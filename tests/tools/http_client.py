#!/usr/bin/env python3
"""Send `weft web` the requests that an ordinary HTTP client would not.

Usage: http_client.py URL COMMAND, where the commands are the functions below.
"""

import socket
import sys
import time
from contextlib import suppress
from urllib.parse import urlsplit

URL = urlsplit(sys.argv[1])


def connect() -> socket.socket:
    return socket.create_connection((URL.hostname, URL.port), timeout=25)


def summary(client: socket.socket) -> str:
    """Read the whole response, and return its status and body."""
    head, _, body = b"".join(iter(lambda: client.recv(65536), b"")).partition(b"\r\n\r\n")
    return f"{head.split()[1].decode()} {body!r}" if head else "closed"


def send() -> None:
    """Send standard input as the request."""
    with connect() as client:
        client.sendall(sys.stdin.buffer.read())
        print(summary(client))


def endless() -> None:
    """Send standard input, and then the next argument again and again until the server hangs up."""
    piece = sys.argv[3].encode().decode("unicode_escape").encode() * 4096
    deadline = time.monotonic() + 25
    with connect() as client:
        client.sendall(sys.stdin.buffer.read())
        with suppress(ConnectionError):
            while time.monotonic() < deadline:
                client.sendall(piece)
    print("cut off" if time.monotonic() < deadline else "still read")


def crowd() -> None:
    """Leave 600 requests unfinished, and make one more."""
    unfinished = []
    for number in range(600):
        unfinished.append(connect())
        if number % 2:
            unfinished[-1].sendall(b"GET /health HTTP/1.1\r\nHost: ")
    send()


def trickle() -> None:
    """Send one byte of a header whenever the server has said nothing for half a second."""
    with connect() as client:
        client.settimeout(0.5)
        client.sendall(b"GET /health HTTP/1.1\r\nHost: ")
        for _ in range(60):
            try:
                client.sendall(b"a")
                print(summary(client))
                return
            except TimeoutError:
                continue
            except ConnectionError:
                print("closed")
                return
    print("still open")


{"send": send, "endless": endless, "crowd": crowd, "trickle": trickle}[sys.argv[2]]()
