"""Puts Node and curl, which the examples run on, into .tools/ where they are missing. They are conda-forge's builds."""

import asyncio
import shutil
import subprocess
from pathlib import Path

TOOLS = Path(__file__).resolve().parents[1] / ".tools"
OLDEST_NODE = 20


def has_node() -> bool:
    if not (shutil.which("node") and shutil.which("npm")):
        return False
    version = subprocess.run(["node", "--version"], capture_output=True, text=True).stdout
    return int(version.removeprefix("v").partition(".")[0] or 0) >= OLDEST_NODE


async def install(package: str, *programs: str) -> None:
    import rattler

    print(f"Installing {programs[0]} into .tools/...", flush=True)
    prefix, cache = TOOLS / programs[0], TOOLS / "conda-cache"
    shutil.rmtree(prefix, ignore_errors=True)
    gateway, machine = rattler.Gateway(cache_dir=cache), rattler.VirtualPackage.detect()
    records = await rattler.solve(["conda-forge"], [package], gateway=gateway, virtual_packages=machine)
    await rattler.install(records, target_prefix=prefix, cache_dir=cache, execute_link_scripts=False)
    shutil.rmtree(cache)
    (TOOLS / "bin").mkdir(exist_ok=True)
    for program in programs:
        (TOOLS / "bin" / program).unlink(missing_ok=True)
        (TOOLS / "bin" / program).symlink_to(prefix / "bin" / program)


if not has_node():
    asyncio.run(install("nodejs 24.*", "node", "npm"))
if not shutil.which("curl"):
    asyncio.run(install("curl 8.*", "curl"))
