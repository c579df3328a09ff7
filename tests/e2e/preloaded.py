"""What the process behind `WarmPopen` imports."""

from importlib import import_module

from app.processes.loading import loading

with loading():
    from app.main import PRELOADED

    for module in (
        *PRELOADED,
        "lineal.cli",
        "app.cli",
        "app.server",
        "app.backups",
        "core.training",
        "pytest",
    ):
        import_module(module)
