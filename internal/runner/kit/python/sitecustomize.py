"""Python runs this as it starts. It waits for a test runner to be imported, and hooks it."""

import os
import sys
from importlib.machinery import ModuleSpec, SourceFileLoader

HERE = os.path.dirname(os.path.abspath(__file__))
Module = type(sys)

# The modules to hook, each with the function of hooks.py that does it.
WATCHED = {
    "unittest.main": "hook_loading",
    "unittest.runner": "hook_running",
    "_pytest.config": "hook_pytest",
    "_pytest.assertion.rewrite": "hook_rewriting",
}


def is_installed(path: str) -> bool:
    return "/site-packages/" in path or "/dist-packages/" in path or path.startswith(os.path.dirname(os.__file__) + os.sep)


class Watcher:
    """A finder that finds nothing itself, and hooks what the others find."""

    def __init__(self) -> None:
        self.hooks = Module("hooks")

    def find_spec(self, name: str, path: "list[str] | None" = None, target: object = None) -> "ModuleSpec | None":
        if name not in WATCHED:
            return None
        others = (finder for finder in sys.meta_path if finder is not self and hasattr(finder, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec and isinstance(spec.loader, SourceFileLoader):
            execute = spec.loader.exec_module

            def execute_and_hook(module: Module) -> None:
                execute(module)
                self.hook(WATCHED[name], module)

            spec.loader.exec_module = execute_and_hook
        return spec

    def hook(self, function: str, module: Module) -> None:
        if not hasattr(self.hooks, function):
            self.hooks.KIT, self.hooks.is_installed = os.path.dirname(HERE), is_installed
            SourceFileLoader("hooks", os.path.join(HERE, "hooks.py")).exec_module(self.hooks)
        try:
            getattr(self.hooks, function)(module)
        except AttributeError:
            pass  # Not the module that was expected: it runs unhooked, and reports nothing.


def distrust_bytecode() -> None:
    """Has the project's modules compiled afresh, since a .pyc file can say anything."""
    read = SourceFileLoader.get_data

    def read_trusted(loader: SourceFileLoader, path: str) -> bytes:
        if str(path).endswith(".pyc") and not is_installed(str(loader.path)):
            raise OSError(path)
        return read(loader, path)

    SourceFileLoader.get_data = read_trusted


def run_the_one_that_this_hides() -> None:
    sys.path[:] = [entry for entry in sys.path if entry != HERE]
    this = sys.modules.pop(__name__)
    try:
        __import__(__name__)
    except ImportError as error:
        if error.name != __name__:
            raise
    finally:
        sys.modules.setdefault(__name__, this)


if os.environ.get("PAWL_REPORTS"):
    sys.meta_path.insert(0, Watcher())
    distrust_bytecode()
run_the_one_that_this_hides()
