"""Runs the manual's commands and snippets, and checks its links. usage: check_manual.py TILELAB PLUGIN_FOLDER

A block's first line says what it is:
  console          commands after "$ ", each followed by lines that its output must hold
  sh               commands that must succeed
  json FILE        a file for the commands; a jsonl block likewise
  cpp, cmake       lines that must stand in a file that is built
  python           run by python/tests/test_manual.py
  sh setup, text   commands that .ci/run covers or that need another system, and text that isn't run
"""

import os
import re
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").rglob("*.md"))]
BUILT = [*(ROOT / "examples").rglob("*.cpp"), *(ROOT / "examples").rglob("CMakeLists.txt")]
BLOCK = re.compile(r"^```(.*?)\n(.*?)^```$", re.MULTILINE | re.DOTALL)


def field(number, content):
    """One field of a protobuf message. All its numbers and lengths here are below 16,384."""
    body = b"" if isinstance(content, int) else content.encode() if isinstance(content, str) else content
    size = content if isinstance(content, int) else len(body)
    varint = bytes([size] if size < 128 else [size & 127 | 128, size >> 7])
    return bytes([number << 3 | (0 if isinstance(content, int) else 2)]) + varint + body


def onnx_model():
    """Softmax(x @ w), with an open dimension."""

    def tensor(name, *lengths):
        axes = b"".join(field(1, field(2 if isinstance(length, str) else 1, length)) for length in lengths)
        return field(1, name) + field(2, field(1, field(1, 1) + field(2, axes)))

    product = field(1, field(1, "x") + field(1, "w") + field(2, "p") + field(4, "MatMul"))
    softmax = field(1, field(1, "p") + field(2, "y") + field(4, "Softmax"))
    inputs = field(11, tensor("x", "seq", 64)) + field(11, tensor("w", 64, 64))
    return (
        field(1, 8) + field(7, product + softmax + inputs + field(12, tensor("y", "seq", 64))) + field(8, field(2, 17))
    )


def squeezed(text):
    return " ".join(text.split())


def run(command, expected, folder):
    done = subprocess.run(["bash", "-ec", command], cwd=folder, capture_output=True, text=True)
    output = squeezed(done.stdout + done.stderr)
    if done.returncode != (1 if "# fails" in command else 0):
        yield f"`{command.strip()}` exits with {done.returncode}: {output[:300]}"
    yield from (f"`{command.strip()}` doesn't print: {line}" for line in expected if squeezed(line) not in output)


def check_block(kind, text, folder):
    language, _, name = kind.partition(" ")
    if language == "console":
        for step in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
            command, *expected = step.splitlines()
            yield from run(command, expected, folder)
    elif kind == "sh":
        yield from run(text, [], folder)
    elif language in ("json", "jsonl", "text") and name:
        (folder / name).write_text(text)
    elif language in ("cpp", "cmake"):
        if not any(squeezed(text) in squeezed(source.read_text()) for source in BUILT):
            yield f"no example holds: {text}"
    elif kind not in ("sh setup", "text", "python"):
        yield f"nothing checks a block of the kind {kind!r}"


def check_links(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", BLOCK.sub("", page.read_text())):
        path = page.parent / target if target else page
        headings = re.findall(r"^#+ (.*)", path.read_text(), re.MULTILINE) if anchor and path.exists() else []
        anchors = [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
        if not path.exists() or (anchor and anchor not in anchors):
            yield f"the link to {target}#{anchor} leads nowhere"


def check_generated(tilelab, folder):
    subprocess.run([ROOT / "docs/generate", tilelab, folder], check=True)
    for made in folder.rglob("*.*"):
        if made.read_text() != (ROOT / "docs" / made.relative_to(folder)).read_text():
            yield f"docs/{made.relative_to(folder)} is out of date. Run: docs/generate build/bin/tilelab"


def main(tilelab, plugins):
    os.environ["PATH"] = f"{tilelab.parent}{os.pathsep}{os.environ['PATH']}"
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        os.environ["PARALLEL_HOME"] = scratch
        faults = list(check_generated(tilelab, folder / "generated"))
        for name in ("benchmarks", "configs", "examples"):
            (folder / name).symlink_to(ROOT / name)
        (folder / "build").symlink_to(plugins)
        (folder / "net.onnx").write_bytes(onnx_model())
        (folder / "kernel_details.csv").write_text(
            "Type,Duration(us),Input Shapes,Input Data Types,Output Shapes,Output Data Types\nAbs,2,8,FLOAT,8,FLOAT\n"
        )
        for page in PAGES:
            found = [fault for block in BLOCK.findall(page.read_text()) for fault in check_block(*block, folder)]
            faults += [f"{page.relative_to(ROOT)}: {fault}" for fault in (*found, *check_links(page))]
    sys.exit("\n".join(faults) or None)


if __name__ == "__main__":
    main(*(Path(argument).resolve() for argument in sys.argv[1:]))
