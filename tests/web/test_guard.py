import socket

import httpx2
import pytest
from fastapi.testclient import TestClient

import goodarm as ga
from goodarm.web.app import create_app
from tests.support.serving import client_of, home_client, serving, stored_study


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    with serving(stored_study(tmp_path_factory.mktemp("guard"))) as server:
        yield server
        with client_of(server) as client:
            assert client.get("/api/result").json()["pending"] == 0
        assert server.token not in server.log()
        assert "Traceback" not in server.log()


@pytest.fixture
def client(served):
    with client_of(served) as opened:
        yield opened


@pytest.fixture
def stranger(served):
    with httpx2.Client(base_url=served.url, trust_env=False) as opened:
        yield opened


@pytest.mark.parametrize("path", ["/api/result", "/api/ask", "/openapi.json", "/page/anything", "/nothing", "/static"])
@pytest.mark.parametrize("method", ["GET", "POST"])
def test_all_but_the_shell_needs_the_token(stranger, method, path):
    answer = stranger.request(method, path)
    assert (answer.status_code, answer.headers["WWW-Authenticate"]) == (401, "Bearer")
    assert "no token" in answer.json()["error"]


def test_the_shell_needs_no_token(stranger):
    assert stranger.get("/").status_code == 200
    assert stranger.get("/static/nothing.js").status_code == 404


def test_a_token_that_is_nearly_right_is_wrong(stranger, served):
    for token in (served.token[:-1], served.token + "x", "é"):
        assert "wrong" in stranger.post("/api/ask", headers={"Authorization": f"Bearer {token}".encode()}).text
        assert stranger.get("/api/result", params={"token": token}).status_code == 401


def test_a_token_in_the_address_reads_but_does_not_write(stranger, served):
    assert stranger.get("/api/result", params={"token": served.token}).status_code == 200
    assert stranger.post("/api/ask", params={"token": served.token}).status_code == 401


@pytest.mark.parametrize(
    "headers",
    [
        {"Origin": "https://other.example"},
        {"Origin": "http://127.0.0.1:1"},
        {"Origin": "null"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "empty"},
        {"Sec-Fetch-Site": "same-site", "Sec-Fetch-Dest": "script"},
        {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "iframe"},
        {"Host": "other.example", "Origin": "http://other.example"},
        {"Host": "127.0.0.1.other.example"},
    ],
    ids=str,
)
def test_another_sites_request_is_refused_even_with_the_token(client, headers):
    for method, path in [("POST", "/api/ask"), ("OPTIONS", "/api/ask"), ("GET", "/api/result"), ("GET", "/")]:
        assert client.request(method, path, headers=headers).status_code == 403


def test_a_link_on_another_site_can_be_followed_but_its_form_cannot_post(client):
    headers = {"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Mode": "navigate", "Sec-Fetch-Dest": "document"}
    assert client.get("/api/result", headers=headers).status_code == 200
    assert client.post("/api/ask", headers=headers).status_code == 403


@pytest.mark.parametrize("host", ["localhost:9000", "127.0.0.1", "[::1]:8000", "[::1]"])
def test_our_own_page_is_let_in_under_any_loopback_name(client, host):
    headers = {"Host": host, "Origin": f"http://{host}", "Sec-Fetch-Site": "same-origin"}
    assert client.get("/api/result", headers=headers).status_code == 200


def test_off_loopback_any_host_name_will_do_but_not_any_origin():
    app = create_app(ga.Study(["a"], goal=ga.Above(0.5), outcome=ga.Binary()), "t", loopback=False)
    client = TestClient(app, base_url="http://bench.example", headers={"Authorization": "Bearer t"})
    assert client.post("/api/ask", headers={"Origin": "http://bench.example"}).status_code == 200
    assert client.post("/api/ask", headers={"Origin": "http://other.example"}).status_code == 403


@pytest.mark.parametrize(("path", "most", "within"), [("/api/record", 4_000_000, 400), ("/page/tell", 50_000_000, 422)])
def test_a_body_past_the_limit_is_refused_whether_declared_or_streamed(client, path, most, within):
    assert client.post(path, content=b" " * most).status_code == within
    for content in (b" " * (most + 1), iter([b" " * most, b" "])):
        answer = client.post(path, content=content)
        assert (answer.status_code, f"over {most // 10**6} MB" in answer.json()["error"]) == (413, True)


@pytest.mark.parametrize(
    ("path", "most"),
    [("/api/studies", 4), ("/api/studies/screen/record", 4), ("/studies/screen/page/tell", 50), ("/page/file", 50)],
)
@pytest.mark.slow
def test_a_folders_routes_have_the_same_limits(tmp_path, path, most):
    stored_study(tmp_path)
    body, query = b" " * most * 10**6, {"name": "t.csv"} if path == "/page/file" else {}
    with home_client(tmp_path) as client:
        assert client.post(path, content=body, params=query).status_code in (400, 422)
        for content in (body + b" ", iter([body, b" "])):
            answer = client.post(path, content=content, params=query)
            assert (answer.status_code, list(answer.json())) == (413, ["error"])


def test_the_token_and_then_the_size_are_checked_before_the_body_is_read(served):
    for token, status in [("wrong", b"401"), (served.token, b"413")]:
        with socket.create_connection(("127.0.0.1", served.port), timeout=10) as connection:
            connection.sendall(head(token, 10**12))
            assert connection.recv(100).split()[1] == status


def test_a_request_that_is_cut_short_is_not_carried_out(served, client):
    with socket.create_connection(("127.0.0.1", served.port), timeout=10) as connection:
        connection.sendall(head(served.token, 20) + b"{}")
        connection.shutdown(socket.SHUT_WR)
        assert connection.recv(100) == b""
    assert client.get("/api/result").json()["pending"] == 0


def head(token, length):
    lines = ["POST /api/ask HTTP/1.1", "Host: localhost", f"Authorization: Bearer {token}", f"Content-Length: {length}"]
    return "\r\n".join([*lines, "", ""]).encode()


def test_every_answer_tells_the_browser_to_keep_it_to_itself(client, stranger):
    for answer in (client.get("/api/result"), client.get("/nothing"), stranger.get("/"), stranger.get("/api/result")):
        policy = answer.headers["Content-Security-Policy"].split("; ")
        assert {"default-src 'none'", "script-src 'self'", "frame-ancestors 'none'"} <= set(policy)
        assert answer.headers["Referrer-Policy"] == "no-referrer"
        assert answer.headers["X-Content-Type-Options"] == "nosniff"
        assert answer.headers["Cache-Control"] == "no-store"
        assert not [name for name in answer.headers if name.startswith(("access-control", "set-cookie"))]
