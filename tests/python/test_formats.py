"""Each format, read by a parser that shares no code with cinch."""

import hashlib
import json
import sys
from urllib.parse import unquote
from xml.etree import ElementTree

import pytest
import yaml
from conftest import CINCH, ROOT

NAME = "a <script>alert(1)<\\script> '\"$(touch hit)`touch hit` *é&.c"
TEXT = "</script><script>alert(1)</script> ]]> */ ' $(touch hit) é {0}: #"
HOSTILE = f"""#include <cinch.h>
#include <string.h>
int __VERIFIER_nondet_int(void);
static void entry(char *text) {{
  /* é */ cinch_assert(__VERIFIER_nondet_int() != 7 || strcmp(text, "{TEXT}"));
}}
"""


def test_names_and_strings_stay_text(folder, page):
    out = folder.check(HOSTILE, "--entry", "entry", name=NAME)
    violation = json.loads((out / "report.json").read_text())["violations"][0]
    assert violation["location"]["file"].endswith(NAME)

    page.goto((out / "report.html").as_uri())
    assert NAME in page.inner_text("header") and TEXT in page.inner_text("#source")
    assert page.locator("script").count() == 2

    result = json.loads((out / "report.sarif").read_text())["runs"][0]["results"][0]
    place = result["locations"][0]["physicalLocation"]
    assert unquote(place["artifactLocation"]["uri"]) == NAME
    assert (place["region"]["startColumn"], place["region"]["endColumn"]) == (11, 23)
    assert "{{0}}" in result["message"]["text"]

    assert NAME in ElementTree.parse(out / "junit.xml").find(".//failure").text
    assert yaml.safe_load((out / "witness.yml").read_text())[0]["metadata"]["task"]["input_files"] == [f"./{NAME}"]
    assert "assertion failed" in folder.run("sh", "out/reproduce.sh").stderr

    assert folder.run(CINCH, "test", f"./{NAME}", "--entry", "entry", "--goal", "error").returncode == 0
    metadata = ElementTree.parse(folder.path / "cinch-tests/test-suite/metadata.xml")
    assert metadata.findtext("programfile") == f"./{NAME}"
    assert "1 of 1 tests failed" in folder.run("sh", "cinch-tests/run-tests.sh").stdout
    assert not list(folder.path.rglob("hit"))


def test_sarif_has_what_github_needs(folder):
    (folder.path / ".git").mkdir()
    program = "#include <stdlib.h>\nint main(void) {\n  char *p = malloc(1);\n  free(p);\n  return *p;\n}\n"
    run = json.loads((folder.check(program) / "report.sarif").read_text())["runs"][0]
    (result,) = run["results"]
    rule = next(rule for rule in run["tool"]["driver"]["rules"] if rule["id"] == result["ruleId"])
    assert "external/cwe/cwe-416" in rule["properties"]["tags"]
    assert all(rule[part]["text"] for part in ("shortDescription", "fullDescription", "help"))
    flow = result["codeFlows"][0]["threadFlows"][0]["locations"]
    assert [step["location"]["physicalLocation"]["region"]["startLine"] for step in flow][-2:] == [4, 5]
    moved = json.loads((folder.check("\n\n" + program) / "report.sarif").read_text())["runs"][0]["results"][0]
    assert moved["partialFingerprints"] == result["partialFingerprints"]


def witness_of(folder, program, *flags):
    out = folder.check(program, "--property", "unreach-call", *flags)
    (entry,) = yaml.safe_load((out / "witness.yml").read_text())
    task = entry["metadata"]["task"]
    assert task["input_file_hashes"] == {"./main.c": hashlib.sha256(program.encode()).hexdigest()}
    assert task["specification"] == "CHECK( init(main()), LTL(G ! call(reach_error())) )"
    assert entry["metadata"]["format_version"] == "2.0"
    return entry


def test_witnesses_point_where_the_format_says(folder):
    program = """void reach_error(void); int __VERIFIER_nondet_int(void);
int main(void) {
  int n = __VERIFIER_nondet_int( ), i = 0;
  while (i < n) i++;
  if (n > 0 && i != n + OFF) reach_error();
}
"""
    entry = witness_of(folder, program.replace("OFF", "1"))
    waypoints = [segment["segment"][0]["waypoint"] for segment in entry["content"]]
    assert [(point["type"], point["location"]["line"], point["location"]["column"]) for point in waypoints] == [
        ("function_return", 3, 34),
        ("target", 5, 28),
    ]
    assert waypoints[0]["constraint"] == {"value": "\\result == 1", "format": "acsl_expression"}

    entry = witness_of(
        folder,
        program.replace("i++", "i += 1 + (n - i > 2 && __VERIFIER_nondet_int())").replace("OFF", "0"),
        "--engine=induction",
    )
    assert entry["entry_type"] == "invariant_set"
    invariants = [item["invariant"] for item in entry["content"]]
    assert {(one["location"]["line"], one["location"]["column"]) for one in invariants} == {(4, 3)}
    asserted = " && ".join(f"({one['value']})" for one in invariants)
    checked = program.replace("while (i < n)", f"while (({asserted}) ? 0 : (reach_error(), 0), i < n)")
    assert witness_of(folder, checked.replace("OFF", "0"))["entry_type"] == "invariant_set"


LOOPS = {
    "a byte above 127": "unsigned char c = 200, d = 3;"
    " while (HOLDS, any()) { int t = c; c = d, d = t; } if (c == 7 || c + d != 203)",
    "mixed signs": "unsigned u = any(); int i = -5; if (u > 9999) return 0;"
    " while (HOLDS, any()) if ((long long)i < u) i++; if ((long long)i > u)",
    "a sum that wraps": "int x = 0; unsigned y = 0; while (HOLDS, any()) x = (unsigned)x + 1, y += 3; if (y != 3u * x)",
    "a hidden global": "extern int level; int n = any(); level = n; { int level = 7, i = 0;"
    " while (HOLDS, i < n) i += 1 + (n - i > 2 && any()); n = n > 0 && i != n; } if (n || level != level)",
    "a dropped assignment": "int a = any(), n = a, i = 0; a = -1;"
    " while (HOLDS, i < n) i += 1 + (n - i > 2 && any()); if (n > 0 && i != n)",
}


@pytest.mark.parametrize("loop", LOOPS.values(), ids=LOOPS)
def test_the_invariants_of_a_witness_hold_as_c(folder, loop):
    def program(holds):
        declarations = "void reach_error(void); int any(void), level;"
        return f"{declarations}\nint main(void) {{ {loop.replace('HOLDS', holds)} reach_error(); }}\n"

    out = folder.check(program("0"), "--property", "unreach-call", "--engine", "induction")
    (entry,) = yaml.safe_load((out / "witness.yml").read_text())
    asserted = " && ".join(f"({item['invariant']['value']})" for item in entry["content"])
    assert asserted
    for condition, verdict in [(asserted, "safe"), (f"!({asserted})", "unsafe")]:
        out = folder.check(program(f"{condition} ? 0 : (reach_error(), 0)"), "--check", "assertion,overflow")
        assert json.loads((out / "report.json").read_text())["verdict"] == verdict, condition


def test_a_witness_names_a_specification_that_its_run_violates(folder):
    for statement, formula in [("return 1 / n;", "G def-behavior"), ("assert(n);", "G ! call(__assert_fail())")]:
        out = folder.check(f"#include <assert.h>\nint main(void) {{ int n = 0; {statement} }}\n")
        assert formula in yaml.safe_load((out / "witness.yml").read_text())[0]["metadata"]["task"]["specification"]


def test_the_workflow_fits_githubs_schema(folder):
    command = ("-m", "check_jsonschema", "--builtin-schema", "vendor.github-workflows")
    run = folder.run(sys.executable, *command, ROOT / "examples/github-workflow.yml")
    assert run.returncode == 0, run.stdout
