"""Checks WGSL with Tint, the strict compiler in Chromium: `python tests/webgpu/tint.py FILE.wgsl...`"""

import json
import os
import re
import signal
import subprocess
import sys
import tempfile
import threading
from pathlib import Path
from urllib.parse import unquote

PAGE = """<script type="module">
const answer = value => console.log(`ANSWER ${encodeURIComponent(JSON.stringify(value))} END`);
try {
  const adapter = await navigator.gpu.requestAdapter();
  const device = await adapter.requestDevice();
  const errors = {};
  for (const [name, code] of Object.entries(SHADERS)) {
    const {messages} = await device.createShaderModule({code}).getCompilationInfo();
    if (messages.some(each => each.type == "error")) {
      errors[name] = messages.map(each => `${each.lineNum}:${each.linePos}: ${each.message}`).join("\\n");
    }
  }
  answer(errors);
} catch (failure) {
  answer(String(failure));
}
</script>"""

COMMAND = [
    "chromium",
    "--headless",
    "--enable-unsafe-webgpu",
    "--use-webgpu-adapter=swiftshader",
    "--enable-logging=stderr",
    # Chromium's sandbox does not start as root. The browser sees only our page, and no network.
    "--no-sandbox",
    "--disable-background-networking",
    "--host-resolver-rules=MAP * ~NOTFOUND",
]
TIME_LIMIT = 600


def errors_in(shaders: dict[str, str]) -> dict[str, str]:
    """Tint's messages for each shader that it rejects. The browser starts once."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        page = Path(folder, "page.html")
        page.write_text(PAGE.replace("SHADERS", json.dumps(shaders).replace("<", "\\u003c")))
        answer = _first_answer([*COMMAND, f"--user-data-dir={folder}", page.as_uri()])
    if not isinstance(answer, dict):
        raise RuntimeError(f"WebGPU does not work in Chromium: {answer}")
    return answer


def _first_answer(command: list[str]) -> object:
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True) as browser:
        assert browser.stderr is not None
        deadline = threading.Timer(TIME_LIMIT, os.killpg, [browser.pid, signal.SIGKILL])
        deadline.start()
        log = ""
        try:
            for line in browser.stderr:
                if found := re.search(r"ANSWER (\S+) END", line):
                    return json.loads(unquote(found[1]))
                log += line
            return log
        finally:
            deadline.cancel()
            os.killpg(browser.pid, signal.SIGKILL)


if __name__ == "__main__":
    rejected = errors_in({name: Path(name).read_text() for name in sys.argv[1:]})
    for name, messages in rejected.items():
        print(f"{name}:{messages}")
    sys.exit(1 if rejected else 0)
