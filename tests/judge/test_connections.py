"""A judge's server behind a proxy, and one that speaks TLS."""

import os
import ssl
import subprocess
import threading
from base64 import b64encode
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from urllib3.exceptions import SSLError

from tests.project import need_program
from truepass.judge.connections import pool_for


class Echo(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(f"{self.path} {self.headers['Proxy-Authorization']}".encode())


@contextmanager
def serving(context=None):
    with HTTPServer(("127.0.0.1", 0), Echo) as server:
        if context:
            server.socket = context.wrap_socket(server.socket, server_side=True)
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


@pytest.fixture(autouse=True)
def no_settings(monkeypatch):
    for name in list(os.environ):
        if name.lower().endswith("_proxy") or name.startswith("SSL_CERT"):
            monkeypatch.delenv(name)


def get(url):
    with pool_for(url, seconds=30) as pool:
        return pool.request("GET", url).data.decode()


def test_a_proxy_gets_its_login_and_no_proxy_passes_it_by(monkeypatch):
    with serving() as proxy, serving() as server:
        monkeypatch.setenv("HTTP_PROXY", f"http://me:p%40ss@{proxy}")
        assert get(f"http://{server}/v1") == f"http://{server}/v1 Basic {b64encode(b'me:p@ss').decode()}"
        monkeypatch.setenv("NO_PROXY", "127.0.0.1")
        assert get(f"http://{server}/v1") == "/v1 None"


def test_a_certificate_is_refused_until_the_environment_names_it(tmp_path, monkeypatch):
    certificate, key = tmp_path / "certificate.pem", tmp_path / "key.pem"
    command = [need_program("openssl"), "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=judge"]
    command += ["-addext", "subjectAltName=IP:127.0.0.1", "-keyout", key, "-out", certificate]
    subprocess.run(command, check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with serving(context) as server:
        with pytest.raises(SSLError):
            get(f"https://{server}/v1")
        monkeypatch.setenv("SSL_CERT_FILE", str(certificate))
        assert get(f"https://{server}/v1") == "/v1 None"
