"""Made-up packages in each package manager's registry format, in a folder or on loopback."""

import base64
import gzip
import hashlib
import io
import json
import tarfile
import threading
import zipfile
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

from tests.support.repo import Scratch


class _Quiet(SimpleHTTPRequestHandler):
    def send_head(self):
        del self.headers["If-Modified-Since"]  # it counts whole seconds, and tests publish faster
        return super().send_head()

    def log_message(self, *args):
        pass


@contextmanager
def served(folder):
    folder.mkdir(exist_ok=True)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(_Quiet, directory=folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"
        server.shutdown()


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content)
    return buffer.getvalue()


def tarred(files):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode="w") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content.encode()))
    return gzip.compress(buffer.getvalue(), mtime=0)


def cargo_package(name, version, dependencies=""):
    manifest = f'[package]\nname = "{name}"\nversion = "{version}"\nedition = "2021"\n[dependencies]\n{dependencies}\n'
    return {"Cargo.toml": manifest, "src/lib.rs": ""}


class PythonIndex(Scratch):
    def publish(self, name, version):
        info = f"{name}-{version}.dist-info"
        files = {
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/RECORD": "",
        }
        self.write({f"{name}/{name}-{version}-py3-none-any.whl": zipped(files)})


class NpmRegistry(Scratch):
    def __init__(self, path, url):
        super().__init__(path)
        self.url = url

    def publish(self, name, version):
        manifest = {"name": name, "version": version}
        tarball, content = f"files/{name}-{version}.tgz", tarred({"package/package.json": json.dumps(manifest)})
        digest = base64.b64encode(hashlib.sha512(content).digest()).decode()
        versions = json.loads(self.read(name))["versions"] if (self.path / name).exists() else {}
        versions[version] = manifest | {"dist": {"tarball": f"{self.url}/{tarball}", "integrity": f"sha512-{digest}"}}
        listing = {"name": name, "dist-tags": {"latest": version}, "versions": versions}
        self.write({tarball: content, name: json.dumps(listing)})


class CargoDirectory(Scratch):
    def publish(self, name, version):
        checksum = json.dumps({"files": {}, "package": hashlib.sha256(f"{name}{version}".encode()).hexdigest()})
        Scratch(self.path / f"{name}-{version}").write(
            cargo_package(name, version) | {".cargo-checksum.json": checksum}
        )


class GoProxy(Scratch):
    @property
    def env(self):
        return {"GOPROXY": self.path.as_uri(), "GOSUMDB": "off", "GOFLAGS": "-modcacherw"}

    def publish(self, name, version):
        module = f"example.com/{name}"
        files = {"go.mod": f"module {module}\n\ngo 1.20\n", "a.go": f'package {name}\nconst Version = "{version}"\n'}
        folder = Scratch(self.path / module / "@v")
        listed = folder.read("list") if folder.path.exists() else ""
        folder.write(
            {
                "list": f"{listed}v{version}\n",
                f"v{version}.info": json.dumps({"Version": f"v{version}"}),
                f"v{version}.mod": files["go.mod"],
                f"v{version}.zip": zipped({f"{module}@v{version}/{path}": text for path, text in files.items()}),
            }
        )
