"""Lints, tests and installs the Java library, and then uses it from a new project on Java 17."""

import os
import zipfile

import pytest
from harness import ROOT
from test_readme import blocks, run, shown

LIBRARY = ROOT / "clients/java"
JAVA_17 = os.environ.get("OLDEST_JAVA_HOME", "")
QUICK_START = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
PROJECT = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>example</groupId><artifactId>example</artifactId><version>1</version>
  <properties>
    <maven.compiler.source>17</maven.compiler.source>
    <maven.compiler.target>17</maven.compiler.target>
  </properties>
  <dependencies>%s</dependencies>
</project>"""
PLUGINS = "org.apache.maven.plugins:maven-"


def maven(*arguments, **variables):
    options = f"{os.environ.get('MAVEN_OPTS', '')} {QUICK_START}"
    run("mvn", "-B", "-q", *arguments, env=os.environ | {"MAVEN_OPTS": options} | variables)


@pytest.fixture(scope="module")
def variables(server):
    return {"CLSERVE_URL": server.url, "CLSERVE_KEY": server.client().key, "no_proxy": "127.0.0.1"}


@pytest.fixture(scope="module")
def installed(variables):
    """Its own tests run on the way, on Java 17."""
    assert JAVA_17, "set OLDEST_JAVA_HOME to a JDK 17, as scripts/test does"
    maven("-f", LIBRARY, "-Plint", f"-Djvm={JAVA_17}/bin/java", "install", **variables)


def test_it_comes_with_its_sources_and_javadoc(installed):
    for kind, name in {"sources": "Clserve.java", "javadoc": "Clserve.html"}.items():
        (jar,) = (LIBRARY / "target").glob(f"clserve-client-*-{kind}.jar")
        assert any(path.endswith(f"client/{name}") for path in zipfile.ZipFile(jar).namelist())


def test_a_new_project_runs_the_documented_examples(installed, variables, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    examples = {"Twice": blocks("java")[0], "Tour": blocks("java", "docs/clients.md")[0]}
    (tmp_path / "pom.xml").write_text(PROJECT % blocks("xml", "docs/clients.md")[0])
    (tmp_path / "src/main/java").mkdir(parents=True)
    for name, code in examples.items():
        (tmp_path / f"src/main/java/{name}.java").write_text(code)

    goals = [
        f"{PLUGINS}compiler-plugin:3.16.0:compile",
        f"{PLUGINS}dependency-plugin:3.11.0:build-classpath",
    ]
    maven(*goals, "-Dmdep.outputFile=class-path", JAVA_HOME=JAVA_17, MAVEN_OPTS=QUICK_START)

    class_path = "target/classes:" + (tmp_path / "class-path").read_text()
    for name, code in examples.items():
        command = [f"{JAVA_17}/bin/java", "-cp", class_path, name]
        assert run(*command, env=os.environ | variables) == shown(code)
