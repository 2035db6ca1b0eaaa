"""One HTTP request, bounded in time and size however the server behaves."""

import http.client
import io
import ipaddress
import socket
import time
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter
from urllib3.connection import HTTPConnection, HTTPSConnection

_CHUNK = 2**16
_MAX_UNWANTED_BODY = 2**16  # one of an error or a redirect is read this far, so that the connection can be kept


class FetchError(Exception):
    """Why a URL gave no body. `reason` is a reject's reason, and `detail` is for a message."""

    def __init__(self, reason: str, detail: str = "", transient: bool = False) -> None:
        super().__init__(detail or reason.replace("_", " "))
        self.reason, self.transient = reason, transient


@dataclass(frozen=True)
class Reply:
    url: str
    status: int
    headers: Mapping[str, str]
    body: bytes


class _DeadlineStream(io.RawIOBase):
    """Makes the socket's time-out one for the whole reply. On its own, each dripped byte would renew it."""

    def __init__(self, stream: io.RawIOBase, sock: socket.socket) -> None:
        self._stream, self._socket, self._deadline = stream, sock, time.monotonic() + (sock.gettimeout() or 0)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int | None:
        if (left := self._deadline - time.monotonic()) <= 0:
            raise TimeoutError("timed out")
        self._socket.settimeout(left)
        return self._stream.readinto(buffer)

    def close(self) -> None:
        self._stream.close()
        super().close()


class _DeadlineResponse(http.client.HTTPResponse):
    def __init__(self, sock: socket.socket, *args: Any, **kwargs: Any) -> None:
        super().__init__(sock, *args, **kwargs)
        self.fp = io.BufferedReader(_DeadlineStream(self.fp.detach(), sock))


class _Connection(HTTPConnection):
    response_class = _DeadlineResponse


class _SecureConnection(HTTPSConnection):
    response_class = _DeadlineResponse


class Transport(HTTPAdapter):
    """An adapter without a session, which would send .netrc passwords and read a redirect's body whole."""

    def __init__(self, user_agent: str, connections: int) -> None:
        super().__init__(pool_maxsize=connections)
        self._headers = {"User-Agent": user_agent, "Accept": "*/*", "Accept-Encoding": "gzip, deflate"}
        self._environment = cache(_environment)

    def get_connection_with_tls_context(self, *args: Any, **kwargs: Any) -> Any:
        pool: Any = super().get_connection_with_tls_context(*args, **kwargs)
        pool.ConnectionCls = {HTTPConnection: _Connection, HTTPSConnection: _SecureConnection}.get(
            pool.ConnectionCls, pool.ConnectionCls
        )
        return pool

    def get(self, url: str, headers: Mapping[str, str], seconds: float, max_bytes: int, cut: bool = False) -> Reply:
        """With `cut`, the start of a long body will do, and so will any 2xx."""
        request = requests.PreparedRequest()
        try:
            request.prepare_method("GET")
            request.prepare_url(url, None)
            request.prepare_headers({**self._headers, **headers})
            with self.send(request, timeout=seconds, **self._environment(*urlsplit(url)[:2])) as response:
                if cut and 200 <= response.status_code < 300:
                    return Reply(url, 200, response.headers, response.raw.read(max_bytes, decode_content=True))
                if response.status_code in (200, 203):
                    return Reply(url, 200, response.headers, _read(response, max_bytes))
                if (response.raw.length_remaining or 0) <= _MAX_UNWANTED_BODY:
                    response.raw.read(_MAX_UNWANTED_BODY, decode_content=False)
                return Reply(url, response.status_code, response.headers, b"")
        except requests.exceptions.SSLError as error:
            raise FetchError("tls_error", f"no secure connection: {error}", transient=True) from None
        except (requests.Timeout, urllib3.exceptions.TimeoutError):
            raise FetchError("timeout", f"no whole reply within {seconds:g} s", transient=True) from None
        except ValueError:
            raise FetchError("bad_url") from None
        except (requests.RequestException, urllib3.exceptions.HTTPError):
            raise FetchError("connection_failed", "no connection, or a cut reply", transient=True) from None


def _read(response: requests.Response, max_bytes: int) -> bytes:
    body = io.BytesIO()
    announced = response.raw.length_remaining or 0
    while announced <= max_bytes >= body.tell():
        if not body.write(response.raw.read(_CHUNK, decode_content=True)):
            return body.getvalue()
    raise FetchError("too_large", f"more than {max_bytes / 2**20:g} MB")


def _environment(scheme: str, netloc: str) -> dict[str, Any]:
    """The user's proxies and certificates. A proxy could not reach this machine's own servers."""
    url = f"{scheme}://{netloc}/"
    with requests.Session() as session:
        settings = dict(session.merge_environment_settings(url, {}, True, None, None))
    return settings | {"proxies": {}} if _is_loopback(urlsplit(url).hostname or "") else settings


def is_internal(host: str) -> bool:
    """Whether the host has an address that the public cannot reach."""
    try:
        return not all(ipaddress.ip_address(found[4][0]).is_global for found in socket.getaddrinfo(host, None))
    except (OSError, ValueError):
        return True


def _is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"
