"""The shell recipes that ship with the package."""

import os
import shlex
import shutil
import sysconfig
from pathlib import Path

from irosis_bin.errors import InputError
from irosis_bin.io.destinations import refuse_occupied


def shell_root() -> Path:
    """The folder with egs, steps, utils and local: inside an installed package, or beside it in a checkout."""
    package = Path(__file__).resolve().parent.parent
    return package / "shell" if (package / "shell").is_dir() else package.parent


def recipe_names() -> list[str]:
    return sorted(script.parent.name for script in shell_root().glob("egs/*/run.sh"))


def programs_folder() -> Path:
    schemes = (sysconfig.get_default_scheme(), sysconfig.get_preferred_scheme("user"))
    folders = [*(sysconfig.get_path("scripts", scheme) for scheme in schemes), *os.get_exec_path()]
    program = shutil.which("irosis", path=os.pathsep.join(folders))
    if program is None:
        raise InputError("the irosis programs are not installed; install the package with pip")
    return Path(program).absolute().parent


def new_recipe(name: str, directory: str | Path) -> Path:
    """Copy a recipe to a new or empty folder, with a path.sh that names this installation. Returns its run.sh."""
    if name not in recipe_names():
        raise InputError(f"there is no recipe {name!r}; choose from {', '.join(recipe_names())}")
    source, target = shell_root() / "egs" / name, Path(directory)
    refuse_occupied(target)
    path_script = (
        "# shellcheck shell=bash\n"
        "# Sourced by run.sh: sets IROSIS_ROOT and PATH. Add whatever else your site needs.\n"
        f"PATH={shlex.quote(str(programs_folder()))}:$PATH\n"
        f". {shlex.quote(str(shell_root() / 'utils/environment.sh'))}\n"
    )
    # Copied without permissions, since the installation may be read-only; a checkout's data and exp stay behind.
    for file in [*filter(Path.is_file, source.glob("[!.]*")), *source.glob("conf/**/*"), *source.glob("local/**/*")]:
        if file.is_file():
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, copy)
            copy.chmod(copy.stat().st_mode | (file.stat().st_mode & 0o111))
    (target / "path.sh").write_bytes(os.fsencode(path_script))
    return target / "run.sh"
