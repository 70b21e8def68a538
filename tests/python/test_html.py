"""The HTML report, in a real browser."""

from conftest import ROOT

LIST = """#include <stdlib.h>
struct node { int key; struct node *next; };
static struct node *push(struct node *next, int key) {
  struct node *node = malloc(sizeof *node);
  *node = (struct node){key, next};
  return node;
}
int main(void) {
  struct node *list = push(push(push(NULL, 3), 2), 1), *last = list->next->next;
  free(last);
  return list->next->next->key;
}
"""
RACE = """#include <pthread.h>
int balance;
void *deposit(void *unused) {
  int seen = balance;
  balance = seen + 1;
  return 0;
}
int main(void) {
  pthread_t first, second;
  pthread_create(&first, 0, deposit, 0);
  pthread_create(&second, 0, deposit, 0);
  pthread_join(first, 0);
  pthread_join(second, 0);
  if (balance != 2) __builtin_unreachable();
}
"""
UNKNOWN = """#include <cinch.h>
int main(void) {
  unsigned n = cinch_any_uint(), x = 1;
  for (unsigned i = 0; i < n; i++) x = x * x + i;
  if (x == 0xdeadbeef && n > 100000000) {
    cinch_assert(x != n);
  }
}
"""


def open_report(page, evidence):
    page.goto((evidence / "report.html").as_uri())


def line(page):
    return page.locator(".line.current").get_attribute("data-line")


def test_the_keys_step_through_a_trace(folder, page):
    open_report(page, folder.check(LIST))
    assert "was freed" in page.inner_text("h1")
    assert line(page) == "11"
    page.keyboard.press("Home")
    assert page.inner_text("#position").startswith("step 1 of")
    assert page.inner_text("#heap") == "No block is allocated."
    page.keyboard.press("End")
    page.keyboard.press("ArrowLeft")
    page.keyboard.press("ArrowLeft")
    assert (line(page), page.locator("#heap .gone").count()) == ("9", 0)
    assert "list = site1#3" in page.inner_text("#variables")
    page.keyboard.press("ArrowRight")
    assert line(page) == "10"
    assert page.locator("#heap .block").count() == 4
    assert page.locator("#heap svg > path").count() == 4
    assert "site1#1" in page.locator("#heap .gone").text_content()


def test_each_thread_has_a_lane(folder, page):
    open_report(page, folder.check(RACE, "--check", "assertion"))
    assert page.locator(".lane").all_inner_texts() == ["main thread", "thread 1", "thread 2"]
    for lane in (2, 3):
        assert "4 seen = 0" in " ".join(" ".join(page.locator(f".step:nth-child({lane})").all_inner_texts()).split())


def test_a_proof_shows_its_invariants(folder, page):
    proofs = ROOT / "tests/cases/proofs"
    open_report(page, folder.check((proofs / "array_ranges.c").read_text(), "-I", proofs, "--entry", "maximum"))
    assert page.inner_text("h1").startswith("safe")
    assert "==> most >= a[\\k]" in page.locator(".invariant").first.inner_text()


def test_an_unknown_shows_coverage_and_times(folder, page):
    open_report(page, folder.check(UNKNOWN, "--timeout", "5", "--jobs", "1", "--unwind", "20", "--engine", "symex"))
    assert page.inner_text("h1").startswith("unknown")
    assert page.locator(".line.missed").get_attribute("data-line") == "6"
    assert page.locator('.line.covered[data-line="4"]').count() == 1
    assert "symbolic execution" in page.inner_text("#details")


def test_an_unknown_colours_each_line_by_its_checks(folder, page):
    program = "int f(unsigned char c, int n) {\n  int next = 1 << (c & 7);\n  while (n > 3) n--;\n  return next / ((n - 4) | 1);\n}\n"
    open_report(page, folder.check(program, "--entry", "f", "--check", "division-by-zero,shift", "--unwind", "2"))
    assert "proved" in page.inner_text("#legend")
    assert page.locator(".line.proved").get_attribute("data-line") == "2"
    assert page.locator(".line.open").get_attribute("title") == "open: division-by-zero"


def test_a_key_goes_to_the_next_entry(folder, page):
    open_report(page, folder.check("int a(int x) { return 1 / x; }\nint b(int x) { return x; }\n", "--entry", "a,b"))
    assert page.inner_text("h1").startswith("unsafe")
    page.keyboard.press("n")
    assert page.inner_text("h1").startswith("safe")


def test_a_library_has_an_index(folder, page):
    names = [f"half{number}" for number in range(30)]
    (folder.path / "lib.h").write_text("".join(f"int {name}(const char *text);\n" for name in [*names, "last"]))
    program = "#include <string.h>\nint last(const char *text) { return text[strlen(text) - 1]; }\n"
    program += "".join(f"int {name}(const char *text) {{ return *text / 2; }}\n" for name in names)
    open_report(page, folder.check(program, "--api", "lib.h"))
    assert page.inner_text("h1") == "unsafe30 safe, 1 unsafe"
    assert "checks proved" in page.inner_text("#details")
    page.locator("#details button", has_text="last").first.click()
    assert (line(page), "last(text)" in page.inner_text("#client")) == ("2", True)
