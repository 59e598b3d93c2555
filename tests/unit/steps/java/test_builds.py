"""Java projects whose own build does more than hdev's compile, and Java beside scripts."""

import re
import shlex
import subprocess
import sys

import pytest

from hdev import UsageError
from hdev.loading import loader
from java_programs import dependency, pom
from support import MRJOB, WORDCOUNT

SOURCE = "src/main/java/shop/Sales.java"


def program(body=""):
    return (
        f"package shop; import org.apache.hadoop.fs.Path; class Sales {{ static void main(String[] a) {{ {body} }} }}"
    )


def main_of(path, **options):
    (step,) = loader.load(path, path, options).steps
    return step.program.main


GRADLE = """
    plugins { id 'java' }  // The usual.
    repositories { mavenCentral() }
    sourceCompatibility = JavaVersion.VERSION_1_8
    dependencies {
        implementation "org.apache.hadoop:hadoop-client:3.3.6"
        implementation group: 'org.apache.hadoop', name: 'hadoop-common', version: '3.3.6'
        testImplementation(platform("org.junit:junit-bom:5.10.0"))
    }
"""


@pytest.mark.parametrize(
    "files",
    [
        {"build.gradle": GRADLE, "settings.gradle": "rootProject.name = 'sales'"},
        {"../pom.xml": pom(dependency("org.json", "json"))},
    ],
)
def test_a_plain_project_is_compiled(job, files):
    assert main_of(job({SOURCE: program(), **files})) == "shop.Sales"


@pytest.mark.parametrize("named", ["", "src", SOURCE])
@pytest.mark.parametrize(
    ("files", "reason"),
    [
        ({"pom.xml": "<project>"}, "not valid XML"),
        ({"build.gradle": GRADLE, "src/main/resources/rates.csv": ""}, "Gradle project with resources"),
        ({"build.gradle.kts": 'dependencies { implementation("org.json:json:1") }'}, "the dependency org.json:json"),
        ({"build.gradle": "dependencies { implementation project(':a') }"}, "`implementation` in build.gradle"),
        ({"build.gradle": "plugins { id 'scala' }"}, "`scala`"),
        ({"build.gradle": GRADLE, "../settings.gradle": "include 'job'"}, "`include` in settings.gradle"),
    ],
)
def test_a_project_whose_build_could_give_another_result_is_refused(job, files, reason, named):
    with pytest.raises(UsageError, match=re.escape(reason)):
        main_of(job({SOURCE: program(), **files}) / named)


def test_sources_in_another_directory_belong_to_the_project_that_names_it(job):
    folder = job({"code/shop/Sales.java": program(), "pom.xml": pom(dependency("org.json", "json"))})
    assert not loader.load(folder, folder, {}).steps[0].program.maven
    job({"pom.xml": pom("<build><sourceDirectory>code</sourceDirectory></build>")})
    for path in (folder, folder / "code/shop/Sales.java"):
        assert loader.load(path, path, {}).steps[0].program.maven.pom == folder / "pom.xml"


def test_a_dependency_that_libjars_gives_is_no_reason_to_refuse(job):
    gradle = 'dependencies { implementation("org.json:json:1") }'
    folder = job({SOURCE: program(), "build.gradle.kts": gradle, "lib/json-2024.jar": ""})
    assert main_of(folder, libjars=folder / "lib") == "shop.Sales"


@pytest.mark.parametrize(
    ("source", "resource", "call"),
    [
        ("shop/Sales.java", "shop/rates.csv", 'Sales.class.getResourceAsStream("rates.csv");'),
        ("shop/Sales.java", "shop/rates.csv", 'loader.getResource("shop/" + a[0]);'),
        ("shop/Sales.java", "rates.xml", 'conf.addResource("rates.xml");'),
        (SOURCE, "src/main/resources/eu/rates.csv", 'Sales.class.getResource("/eu/rates.csv");'),
    ],
)
def test_a_resource_beside_plain_sources_is_refused_until_a_jar_has_it(job, monkeypatch, source, resource, call):
    folder = job({source: program(call), resource: "", "README.md": ""})
    monkeypatch.chdir(folder.parent)
    with pytest.raises(UsageError, match=r"would run without rates\.\w+\.") as caught:
        main_of(folder / source)
    subprocess.run([sys.executable, *shlex.split(caught.value.cure.splitlines()[1])[1:]], check=True)
    listing = subprocess.check_output([sys.executable, "-m", "zipfile", "-l", "resources.jar"], text=True)
    assert f"\n{resource.removeprefix('src/main/resources/')} " in listing
    assert main_of(folder, libjars="resources.jar") == "shop.Sales"


def test_a_file_that_is_not_read_from_the_class_path_is_no_resource(job):
    body = 'new FileReader("rates.csv"); conf.addResource(new Path("rates.csv")); // getResource'
    assert main_of(job({"shop/Sales.java": program(body + "\n"), "rates.csv": ""})) == "shop.Sales"


@pytest.mark.parametrize("scripts", [WORDCOUNT, {"count.py": MRJOB}])
def test_java_beside_python_offers_both_jobs_and_each_loads(cli, scripts):
    cli.write({f"both/{name}": text for name, text in {SOURCE: program(), **scripts}.items()})
    readings = re.findall(r"hdev (run .*)", cli.error("run", "both", "--input", "a.txt"))
    assert readings[1:] == ["run both --main shop.Sales"]
    assert readings[0] in ("run both --mapper mapper.py --reducer reducer.py", "run both/count.py")
    assert main_of(cli.folder / "both", main="shop.Sales") == "shop.Sales"


def test_a_java_class_with_no_main_is_not_offered_as_the_job(job):
    folder = job({**WORDCOUNT, "Parts.java": "import org.apache.hadoop.mapred.*; class Parts {}"})
    assert loader.load(folder, folder, {}).steps[0].commands["mapper"].script == "mapper.py"
