"""What a person does in the console."""

import json
import os
import subprocess
from pathlib import Path

HOUSES_CSV = (Path(__file__).parents[3] / "examples" / "houses.csv").read_text()

_DRAGGED_FILE = """([name, bytes]) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([Uint8Array.from(bytes, (byte) => byte.charCodeAt(0))], name));
    return transfer;
}"""


def drop(page, name, content):
    data = content.encode() if isinstance(content, str) else content
    transfer = page.evaluate_handle(_DRAGGED_FILE, [name, data.decode("latin-1")])
    page.get_by_text("Drop a table here").dispatch_event("drop", {"dataTransfer": transfer})


def press(page, label):
    page.get_by_role("button", name=label, exact=True).click()


def follow(page, label):
    page.get_by_role("link", name=label, exact=True).click()


def labelled(page, label):
    return page.get_by_label(label, exact=True)


def choose(page, **choices):
    for label, option in choices.items():
        labelled(page, label.replace("_", " ")).select_option(option)


def give_file(page, name, content, label="Or a file"):
    labelled(page, label).set_input_files({"name": name, "mimeType": "", "buffer": content})


def confirm(page, verb):
    press(page.get_by_role("dialog"), verb)


def downloaded(page, button):
    """The file's name and content."""
    with page.expect_download() as download:
        press(page, button)
    return download.value.suggested_filename, download.value.path().read_bytes()


def enter_key(page, key):
    labelled(page, "API key").fill(key)
    page.keyboard.press("Enter")


def copied_command(page):
    press(page, "Copy the command")
    page.get_by_text("Copied.").wait_for()
    return page.evaluate("navigator.clipboard.readText()")


def run_in_shell(command, folder, **variables):
    """The JSON that the command prints."""
    environment = {"PATH": os.environ["PATH"], **variables}
    return json.loads(subprocess.check_output(["sh", "-c", command], cwd=folder, env=environment))


def fits_the_screen(page):
    return page.evaluate("document.documentElement.scrollWidth <= innerWidth")


def is_error(line):
    """Of the browser's console. A 404 is how the service says that a model has no log."""
    has_no_log = line.location["url"].endswith("/logging") and "status of 404" in line.text
    return line.type == "error" and not has_no_log
