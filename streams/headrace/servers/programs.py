"""Finds Java, Redis and Kafka's jars, and downloads what is missing into the user's cache."""

import asyncio
import fcntl
import hashlib
import os
import re
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

from platformdirs import user_cache_path
from rich.console import Console

from headrace.errors import HeadraceError

_POM = Path(__file__).with_name("pom.xml")
_COPY_JARS = "org.apache.maven.plugins:maven-dependency-plugin:3.8.1:copy-dependencies"
_OLDEST_JAVA = 17
_console = Console(stderr=True, markup=False, highlight=False)


def redis_server() -> str:
    return shutil.which("redis-server") or str(_from_conda("redis", "redis-server>=7") / "bin/redis-server")


def java() -> str:
    if found := shutil.which("java"):
        version = re.search(
            r'version "(\d+)', subprocess.run([found, "-version"], capture_output=True).stderr.decode()
        )
        if version and int(version[1]) >= _OLDEST_JAVA:
            return found
    return str(_java_and_maven() / "lib/jvm/bin/java")


def kafka_jars() -> Path:
    return _cached(f"kafka-{hashlib.sha256(_POM.read_bytes()).hexdigest()[:8]}", _resolve_jars)


def _java_and_maven() -> Path:
    return _from_conda("java", f"openjdk>={_OLDEST_JAVA},<22", "maven>=3.8,<4")


def _resolve_jars(folder: Path) -> None:
    maven, environment = shutil.which("mvn"), dict(os.environ)
    if not maven:
        tools = _java_and_maven()
        maven, environment["JAVA_HOME"] = str(tools / "bin/mvn"), str(Path(java()).resolve().parents[1])
    pom = shutil.copy(_POM, folder)
    command = [maven, "-B", "-f", pom, _COPY_JARS, f"-DoutputDirectory={folder}", "-DincludeScope=runtime"]
    _console.print("Downloading Apache Kafka with Maven (45 MB, once).")
    lines, files = [], 0
    with (
        _console.status("Starting Maven") as status,
        subprocess.Popen(
            command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, env=environment, text=True
        ) as run,
    ):
        for line in run.stdout or ():
            lines.append(line.strip())
            files += "Downloaded" in line
            status.update(f"{files} files downloaded")
    if run.returncode:
        cause = next((line for line in lines if "ERROR" in line), " ".join(lines[-3:]))
        raise HeadraceError(f"Maven could not download Kafka: {cause}")


def _from_conda(name: str, *packages: str) -> Path:
    async def install(folder: Path) -> None:
        import rattler

        _console.print(f"Downloading {', '.join(packages)} from conda-forge (once).")
        try:
            records = await rattler.solve(
                ["conda-forge"], packages, virtual_packages=rattler.VirtualPackage.detect()
            )
            await rattler.install(records, folder, show_progress=_console.is_terminal)
        except Exception as error:  # rattler's errors share no base class.
            raise HeadraceError(f"Could not download {name}; install it on PATH instead: {error}") from error

    return _cached(name, lambda folder: asyncio.run(install(folder)))


def _cached(name: str, fill: Callable[[Path], None]) -> Path:
    """A folder that was filled to the end, by this process or another."""
    folder = user_cache_path("headrace", ensure_exists=True) / name
    with folder.with_suffix(".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (folder / "complete").exists():
            shutil.rmtree(folder, ignore_errors=True)
            folder.mkdir()
            fill(folder)
            (folder / "complete").touch()
    return folder
