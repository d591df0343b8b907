"""The set-up's choices on each system, and its failures. The real window runs it to the end."""

import http.server
import platform
import sys
import threading
from pathlib import Path

import pytest
from helpers import run_algorithm
from qgis.core import QgsNetworkAccessManager, QgsSettings

from plastic_mapper.plugin import i18n
from plastic_mapper.plugin.setup import builds, environment, installer
from plastic_mapper.plugin.setup.builds import Build
from plastic_mapper.plugin.setup.network import proxy_variables


@pytest.fixture
def home(tmp_path, monkeypatch):
    """As in an installed plugin, which has a list of requirements."""
    (tmp_path / "requirements.txt").write_text("torch\n")
    monkeypatch.setenv(environment.FOLDER_VARIABLE, str(tmp_path / "home"))
    monkeypatch.setattr(environment, "shipped", tmp_path.joinpath)
    return tmp_path / "home"


@pytest.mark.parametrize(
    ("system", "kernel", "has_card", "expected"),
    [
        ("win32", "", False, {Build.CPU: []}),
        ("win32", "", True, {Build.CUDA: ["--torch-backend=auto"], Build.CPU: []}),
        ("linux", "", False, {Build.CPU: ["--torch-backend=cpu"]}),
        ("darwin", "root:xnu-11215.1.10~2/RELEASE_ARM64_T8103", False, {Build.APPLE: []}),
        ("darwin", "root:xnu-11215.1.10~2/RELEASE_X86_64", False, {}),
    ],
)
def test_the_build_suits_the_machine(system, kernel, has_card, expected, monkeypatch):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.setattr(platform, "version", lambda: kernel)
    monkeypatch.setattr(builds.shutil, "which", lambda name: has_card)
    offered = builds.builds_on_offer()
    assert [(each, builds.torch_options(each, {})) for each in offered] == list(expected.items())
    assert not any(builds.torch_options(each, {"UV_DEFAULT_INDEX": "own"}) for each in offered)
    assert environment.python_of(Path("a")).name == (
        "python.exe" if system == "win32" else "python"
    )


@pytest.mark.parametrize(
    ("program", "prefix", "python"),
    [
        ("OSGeo4W/bin/qgis-bin.exe", "OSGeo4W/apps/Python312", "OSGeo4W/apps/Python312/python.exe"),
        ("QGIS.app/Contents/MacOS/QGIS", "elsewhere", "QGIS.app/Contents/MacOS/bin/python3"),
    ],
)
def test_the_python_of_qgis_is_found_beside_the_program(
    program, prefix, python, tmp_path, monkeypatch
):
    for file in tmp_path / program, tmp_path / python:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    monkeypatch.setattr(sys, "executable", str(tmp_path / program))
    monkeypatch.setattr(sys, "prefix", str(tmp_path / prefix))
    assert next(installer.pythons_at_hand()) == tmp_path / python


def test_new_requirements_ask_for_an_update(iface, home, tmp_path):
    python = environment.python_of(home / "a")
    python.parent.mkdir(parents=True)
    python.touch()
    assert environment.find_python() is None and not environment.is_outdated()
    environment.mark_as_ready(home / "a")
    assert environment.find_python() == python
    (tmp_path / "requirements.txt").write_text("torch\nscipy\n")
    assert environment.find_python() is None and environment.is_outdated()


def test_the_proxy_of_qgis_is_used_and_its_password_is_not_logged(plugin, home, monkeypatch):
    logins = []

    class Refusing(http.server.BaseHTTPRequestHandler):
        def do_CONNECT(self):
            logins.append(self.headers["Proxy-Authorization"])
            self.send_error(403)

    server = http.server.HTTPServer(("127.0.0.1", 0), Refusing)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    settings = {"Enabled": True, "Type": "HttpProxy", "Host": "127.0.0.1", "User": "me"}
    for key, value in {
        **settings,
        "Port": str(server.server_port),
        "Password": "p@ss/word",
    }.items():
        QgsSettings().setValue(f"proxy/proxy{key}", value)
    own = {
        "PIP_CONFIG_FILE": "/dev/null",
        "PIP_INDEX_URL": "https://localhost:1",
        "PIP_RETRIES": "0",
    }
    for key, value in {**own, "NO_PROXY": "", "no_proxy": ""}.items():
        monkeypatch.setenv(key, value)
    manager = QgsNetworkAccessManager.instance()
    try:
        manager.setupDefaultProxyAndCache()
        assert proxy_variables()["HTTPS_PROXY"].startswith("http://me:p%40ss%2Fword@127.0.0.1:")
        with pytest.raises(AssertionError, match="The set-up failed"):
            run_algorithm("setup")
    finally:
        server.shutdown()
        QgsSettings().remove("proxy")
        manager.setupDefaultProxyAndCache()
    assert "Basic bWU6cEBzcy93b3Jk" in logins
    assert "word" not in (home / "setup.log").read_text()
    assert environment.find_python() is None


def test_the_engines_errors_are_translated_around_the_users_text(monkeypatch):
    monkeypatch.setattr(i18n, "language", lambda: "it")
    message = "/data/{0} New. x.bil: it is damaged or cut short (EOF). Copy or download it again."
    expected = "/data/{0} New. x.bil: è danneggiato o troncato (EOF). Copialo o scaricalo di nuovo."
    assert i18n.engine_text(message) == expected
    assert i18n.tr("Run") == "Esegui"
