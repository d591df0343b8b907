"""QGIS's proxy and certificates, in the form that installers take. Read on the main thread."""

from __future__ import annotations

from urllib.parse import quote

from qgis.core import QgsApplication, QgsNetworkAccessManager
from qgis.PyQt.QtCore import QUrl
from qgis.PyQt.QtNetwork import QNetworkProxy, QNetworkProxyQuery

# A name that never resolves. The system's rules say which proxy it would take to the outside.
_OUTSIDE = "https://packages.invalid"


def proxy_variables() -> dict[str, str]:
    """Nothing if QGIS goes without a proxy, so that any which is set for the user still holds."""
    manager = QgsNetworkAccessManager.instance()
    proxies = manager.proxyFactory().queryProxy(QNetworkProxyQuery(QUrl(_OUTSIDE)))
    proxy = next((each for each in proxies if each.hostName()), None)
    if proxy is None:
        return {}
    scheme = "socks5h" if proxy.type() == QNetworkProxy.ProxyType.Socks5Proxy else "http"
    login = ":".join(quote(each, safe="") for each in (proxy.user(), proxy.password()))
    address = f"{scheme}://{f'{login}@' if proxy.user() else ''}{proxy.hostName()}:{proxy.port()}"
    direct = ",".join(QUrl.fromUserInput(each).host() for each in manager.noProxyList() if each)
    variables = {"HTTPS_PROXY": address, "HTTP_PROXY": address, "NO_PROXY": direct}
    return {name: value for key, value in variables.items() if value for name in (key, key.lower())}


def trusted_certificates() -> bytes:
    """The system's, and those that the user has added in QGIS, as PEM."""
    return bytes(QgsApplication.authManager().trustedCaCertsPemText())
