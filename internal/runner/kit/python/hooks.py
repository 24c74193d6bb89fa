"""Logs the results of unittest and pytest, one JSON object a line."""

import os
import re
import sys
from contextlib import suppress
from traceback import format_exception_only
from types import ModuleType

TYPE_CHECKING = False
if TYPE_CHECKING:
    import unittest
    from collections.abc import Callable, Generator

    import pluggy
    import pytest

    # sitecustomize.py supplies these two.
    KIT: str
    is_installed: Callable[[str], bool]


def quote(text: str) -> str:
    """Stands in for the json module, which the project may shadow or mock."""
    escaped = re.sub(r'["\\\x00-\x1f\ud800-\udfff]', lambda found: "\\u%04x" % ord(found.group()), text)
    return '"' + escaped + '"'


def describe(error: BaseException) -> str:
    if isinstance(error, SyntaxError):
        return f"{type(error).__name__}: {error}"
    return "".join(format_exception_only(type(error), error))


def is_outermost() -> bool:
    return bool(os.environ.get("PAWL_REPORTS"))


class Log:
    """One run. While it is open the environment is as it would be without pawl, so nested runners report nothing."""

    def __init__(self, runner: str) -> None:
        self.path = os.path.join(os.environ["PAWL_REPORTS"], f"{runner}.{os.urandom(8).hex()}")
        self.file = open(self.path, "wb", buffering=0)
        self.pid = os.getpid()
        names = os.environ.get("PAWL_HOOKED", "").split()
        self.saved = {name: os.environ.pop(name) for name in [*names, "PAWL_HOOKED", "PAWL_REPORTS"] if name in os.environ}
        for name in set(names) & set(self.saved):
            value = re.sub(f"(--require=)?{re.escape(KIT)}/[^: ]*[: ]?", "", self.saved[name])
            if value:
                os.environ[name] = value

    def write(self, line: str) -> None:
        if os.getpid() == self.pid and not self.file.closed:
            self.file.write(line.encode() + b"\n")

    def result(self, name: str, file: str, status: str, message: str = "", broken: bool = False) -> None:
        fields = {"name": name[:4000], "file": file, "status": status, "message": message[:2000]}
        pairs = "".join(f'"{key}":{quote(value)},' for key, value in fields.items())
        self.write(f'{{{pairs}"broken":{str(broken).lower()}}}')

    def close(self, finished: bool = True) -> None:
        if finished:
            self.write('{"end":true}')
        self.file.close()
        os.environ.update(self.saved)

    def discard(self) -> None:
        self.close()
        os.remove(self.path)


def find_source(module: str) -> str:
    loaded = getattr(sys.modules.get(module), "__file__", None)
    guesses = (os.path.join(folder, *module.split(".")) + ".py" for folder in sys.path)
    found = loaded or next(filter(os.path.isfile, guesses), "")
    return found and os.path.abspath(found)


def hook_loading(main: ModuleType) -> None:
    """Covers the time in which unittest imports the tests, when the code under test can already end the process."""
    create = main.TestProgram.createTests

    def create_tests(program: "unittest.TestProgram", *args: object, **options: object) -> None:
        if not is_outermost():
            return create(program, *args, **options)
        log = Log("unittest")
        try:
            create(program, *args, **options)
        except Exception as error:
            name = " ".join(getattr(program, "testNames", None) or ["unittest"])
            log.result(name, find_source(name), "fail", describe(error), broken=True)
            log.close()
            raise
        log.discard()

    main.TestProgram.createTests = create_tests


def hook_running(module: ModuleType) -> None:
    run = module.TextTestRunner.run

    def run_logged(runner: "unittest.TextTestRunner", test: "unittest.TestSuite") -> "unittest.TestResult":
        if not is_outermost():
            return run(runner, test)
        log, make = Log("unittest"), runner._makeResult
        runner._makeResult = lambda: UnittestResults(log).watch(make())
        try:
            result = run(runner, test)
        finally:
            del runner._makeResult
        log.close()
        return result

    module.TextTestRunner.run = run_logged


class UnittestResults:
    """Logs what a TestResult is told. Subtests count towards their test."""

    STATUSES = {
        "addSuccess": "pass",
        "addFailure": "fail",
        "addError": "fail",
        "addSubTest": "fail",
        "addUnexpectedSuccess": "fail",
        "addSkip": "skip",
        "addExpectedFailure": "xfail",
    }

    def __init__(self, log: Log) -> None:
        self.log = log
        self.sources: "dict[str, str]" = {}

    def watch(self, result: "unittest.TestResult") -> "unittest.TestResult":
        for method in filter(lambda name: hasattr(result, name), self.STATUSES):
            setattr(result, method, self.relay(method, getattr(result, method)))
        start = result.startTest

        def start_test(test: "unittest.TestCase") -> None:
            self.source(type(test).__module__)  # Before the test can change folder or mock the file system.
            start(test)

        result.startTest = start_test
        return result

    def relay(self, method: str, tell: "Callable[..., None]") -> "Callable[..., None]":
        def told(test: "unittest.TestCase", *args: object, **options: object) -> None:
            error = next((arg[1] for arg in (*args, *options.values()) if isinstance(arg, tuple)), None)
            if method != "addSubTest":
                self.record(getattr(test, "test_case", test) if hasattr(test, "_subDescription") else test, method, error)
            else:
                self.record(test, method if error else "addSuccess", error)
            tell(test, *args, **options)

        return told

    def source(self, module: str) -> str:
        if module not in self.sources:
            self.sources[module] = find_source(module)
        return self.sources[module]

    def record(self, test: "unittest.TestCase", method: str, error: "BaseException | None") -> None:
        name, module = str(test.id()), type(test).__module__
        status, message = self.STATUSES[method], describe(error) if error else ""
        if module == "unittest.loader":  # A stand-in for a module that did not load.
            name = test._testMethodName
            self.log.result(name, self.source(name), status, message.strip().rpartition("\n")[2], broken=status == "fail")
            return
        file = getattr(getattr(test, "_dt_test", None), "filename", None) or self.source(module)
        if name.startswith("__main__."):
            name = os.path.splitext(os.path.basename(file))[0] + name[len("__main__") :]
        self.log.result(name, file, status, message)


def hook_rewriting(rewrite: ModuleType) -> None:
    """pytest keeps bytecode of its own, which deserves no more trust than Python's."""
    read = rewrite._read_pyc
    rewrite._read_pyc = lambda source, *args: read(source, *args) if is_installed(str(source)) else None


def hook_pytest(config: ModuleType) -> None:
    consider = config.PytestPluginManager.consider_env

    def consider_env(manager: "pytest.PytestPluginManager") -> None:
        if is_outermost():
            manager.register(PytestResults(), "pawl")
        consider(manager)

    config.PytestPluginManager.consider_env = consider_env


class PytestResults:
    """A pytest plugin that logs every report."""

    def __init__(self) -> None:
        self.root = ""
        self.finished = True
        self.idle = False
        self.renamed: "dict[str, str]" = {}
        self.namesakes: "dict[str, int]" = {}

    def pytest_load_initial_conftests(self, early_config: "pytest.Config") -> "Generator[None, pluggy.Result[None], None]":
        self.log = Log("pytest")
        self.root = str(getattr(early_config, "rootpath", None) or early_config.rootdir)
        early_config.add_cleanup(self.end)
        outcome = yield
        if outcome.excinfo:
            error = outcome.excinfo[1]
            self.finished = isinstance(error, Exception)
            with suppress(AttributeError):
                self.log.result("", str(error.path), "fail", str(error), broken=True)
            self.end()

    pytest_load_initial_conftests.pytest_impl = {"hookwrapper": True, "tryfirst": True}

    def pytest_cmdline_main(self, config: "pytest.Config") -> None:
        self.idle = any(getattr(config.option, name, False) for name in ("collectonly", "help", "version", "markers", "showfixtures"))

    pytest_cmdline_main.pytest_impl = {"tryfirst": True}

    def pytest_collectreport(self, report: "pytest.CollectReport") -> None:
        if not report.passed:
            errors = re.findall(r"^E +(\w.*)", str(report.longrepr), re.MULTILINE)
            self.record(report.nodeid, "fail" if report.failed else "skip", "".join(errors[-1:]), broken=report.failed)

    def pytest_itemcollected(self, item: "pytest.Item") -> None:
        """Takes a case's position out of its name where its values name it too, or adding a case would rename the later ones."""
        case = getattr(item, "callspec", None)
        if not case or not case.params or not item.nodeid.endswith(f"[{case.id}]"):
            return
        parts = case.id.split("-")
        positions = [re.fullmatch(r"(\w*\D)\d+", part) for part in parts]
        steady = [found[1] + "…" if found and found[1] in case.params else part for part, found in zip(parts, positions)]
        if steady != parts and set(steady) & set(parts):
            node = item.nodeid[: -len(case.id) - 1] + "-".join(steady) + "]"
            count = self.namesakes[node] = self.namesakes.get(node, 0) + 1
            self.renamed[item.nodeid] = f"{node} #{count}" if count > 1 else node

    def pytest_runtest_logreport(self, report: "pytest.TestReport") -> None:
        if report.failed:
            crash = getattr(report.longrepr, "reprcrash", None)
            message = crash.message if crash else getattr(report.longrepr, "errorstring", report.longrepr)
            self.record(report.nodeid, "fail", str(message))
        elif report.skipped:
            self.record(report.nodeid, "xfail" if hasattr(report, "wasxfail") else "skip")
        elif report.passed and report.when == "call":
            self.record(report.nodeid, "pass")

    def pytest_keyboard_interrupt(self, excinfo: "pytest.ExceptionInfo[BaseException]") -> None:
        self.finished = excinfo.typename == "Interrupted"  # pytest's own stop, after errors in collecting.

    def pytest_internalerror(self) -> None:
        self.finished = False

    def record(self, node: str, status: str, message: str = "", broken: bool = False) -> None:
        file, _, name = self.renamed.get(node, node).partition("::")
        self.log.result(name, self.root + "/" + file, status, message, broken)

    def end(self) -> None:
        if self.log.file.closed:
            return
        if self.idle:
            self.log.discard()
        else:
            self.log.close(self.finished)
