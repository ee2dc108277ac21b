import re

import httpx
import pytest

from foldtrack.ui.guard import LOOPBACK
from tests.ui.trackers import Still

BOX = {"frame": 0, "box": [10, 10, 20, 20]}


@pytest.fixture
def server(serve, clip):
    return serve(clip, tracker=Still())


@pytest.fixture
def client(server):
    with httpx.Client(
        base_url=f"http://{LOOPBACK}:{server.address.port}", trust_env=False, verify=False
    ) as client:
        yield client


def test_it_listens_on_loopback_with_a_new_token_each_time(server, client, serve, clip):
    assert client.get(server.address.url).status_code == 200
    assert [each.getsockname()[0] for listener in server.servers for each in listener.sockets] == [LOOPBACK]
    assert re.fullmatch(r"[\w-]{32}", server.address.token)
    assert serve(clip, tracker=Still()).address.token != server.address.token


def test_nothing_is_served_or_changed_without_the_token(server, client):
    token = server.address.token
    for prefix in ("", f"/{token[:-1]}", f"/{token}x", "/é"):
        for path in ("/", "/main.js", "/api/source", "/api/frames/0", "/api/events"):
            response = client.get(prefix + path)
            assert response.status_code == 403
            assert token not in response.text
        assert client.post(f"{prefix}/api/edits/keyframe", json=BOX).status_code == 403
    assert not server.box_file.exists()


def test_other_hosts_and_origins_are_refused_even_with_the_token(server, client):
    port, url = server.address.port, server.address.url + "api/edits/keyframe"
    for headers in (
        {"Host": f"other.example:{port}"},
        {"Host": f"localhost.other.example:{port}"},
        {"Origin": "http://other.example"},
        {"Origin": f"http://{LOOPBACK}:{port + 1}"},
        {"Origin": "null"},
    ):
        assert client.post(url, json=BOX, headers=headers).status_code == 403
    assert not server.box_file.exists()
    # A forwarded port, as with ssh -L, has another number.
    own = {"Host": "localhost:9000", "Origin": "http://localhost:9000"}
    assert client.post(url, json=BOX, headers=own).status_code == 200


def test_only_the_page_and_the_source_are_served(server, client, clip):
    for path in ("clip.mp4", str(clip), "%2e%2e/guard.py", "..%2fguard.py", "docs", "api/export/1"):
        assert client.get(server.address.url + path).status_code == 404
    headers = client.get(server.address.url + "api/frames/0").headers
    assert "default-src 'self'" in headers["Content-Security-Policy"]
    assert headers["Cache-Control"] == "no-store"


def test_an_invitation_works_once(server, client):
    invitation = server.address.invitation()
    assert server.address.token not in invitation
    assert client.get(invitation, follow_redirects=True).url == server.address.url
    assert client.get(invitation).status_code == 403
