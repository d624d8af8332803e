"""Firefox and WebKitGTK, which Playwright cannot drive, and a sound card that a test can speak into."""

import json
import os
import socket
import subprocess
from contextlib import suppress
from itertools import count

import requests

from tests.processes import Program, free_port, wait_for
from tests.servers import program_path

START_SECONDS = 90
ELEMENT = "element-6066-11e4-a52e-4f735466cecf"  # the standard's name for an element's id
FIREFOX_PREFERENCES = {
    "media.navigator.permission.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "media.gmp-manager.updateEnabled": False,
}


def is_listening(port):
    with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
        return True
    return False


class SoundCard(Program):
    """A PulseAudio of our own, with no hardware. Its microphone hears only `say`."""

    def __init__(self, folder):
        path = folder / "sound.socket"
        self.environment = os.environ | {
            "HOME": str(folder),
            "XDG_RUNTIME_DIR": str(folder),
            "PULSE_SERVER": f"unix:{path}",
            "PULSE_SINK": "speaker",
            "PULSE_SOURCE": "microphone",
        }
        modules = [
            "module-null-sink sink_name=speaker norewinds=1",
            "module-null-sink sink_name=mouth norewinds=1",
            "module-remap-source master=mouth.monitor source_name=microphone",
            f"module-native-protocol-unix socket={path} auth-anonymous=1",
        ]
        command = [program_path("pulseaudio"), "-n", "--exit-idle-time=-1", "--use-pid-file=no"]
        loads = [f"--load={module}" for module in modules]
        super().__init__([*command, *loads], folder / "pulse.log", env=self.environment)
        wait_for(path.exists, what="PulseAudio")

    def say(self, recording):
        subprocess.run(["paplay", "--device=mouth", recording], env=self.environment, check=True)


class Engine(Program):
    """The few commands of WebDriver that the tests need."""

    def until(self, expression):
        return wait_for(lambda: self.evaluate(expression), what=expression)

    def press(self, name):
        """A real click, since browsers play and record only after one."""
        named = f"[...document.querySelectorAll('a, button')].findLast((each) => {json.dumps(name)} === "
        spoken = "(each.getAttribute('aria-label') ?? (each.querySelector('h2, .cue') ?? each).textContent))"
        element = self.until(named + spoken)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        self.click(element[ELEMENT])


class Firefox(Engine):
    """Through Marionette, whose messages are JSON after their length and a colon."""

    def __init__(self, folder, environment):
        port, profile = free_port(), folder / "firefox"
        profile.mkdir()
        preferences = FIREFOX_PREFERENCES | {"marionette.port": port}
        lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items())
        (profile / "user.js").write_text("\n".join(lines))
        command = [program_path("firefox-esr"), "--headless", "--marionette", "--profile", profile]
        super().__init__(command, folder / "firefox.log", env=environment)
        self._port, self._ids = port, count()

    def connect(self):
        wait_for(lambda: is_listening(self._port), START_SECONDS, "Firefox")
        with socket.create_connection(("127.0.0.1", self._port), START_SECONDS) as connection:
            self._stream = connection.makefile("rwb")
        self._receive()
        self._call("NewSession")

    def __exit__(self, *_):
        self.kill()
        with suppress(AttributeError):
            self._stream.close()

    def _receive(self):
        length = b"".join(iter(lambda: self._stream.read(1) or b":", b":"))
        return json.loads(self._stream.read(int(length)))

    def _call(self, name, **values):
        message = json.dumps([0, next(self._ids), f"WebDriver:{name}", values]).encode()
        self._stream.write(b"%d:%s" % (len(message), message))
        self._stream.flush()
        *_, error, result = self._receive()
        assert not error, error
        return result.get("value")

    def open(self, url):
        self._call("Navigate", url=url)

    def reload(self):
        self._call("Refresh")

    def evaluate(self, expression, *arguments):
        return self._call("ExecuteScript", script=f"return {expression}", args=arguments)

    def click(self, element):
        self._call("ElementClick", id=element)


class WebKit(Engine):
    """WebKitGTK's MiniBrowser, which needs a display."""

    def __init__(self, folder, environment):
        self._port = free_port()
        command = [program_path("xvfb-run"), "-a", program_path("WebKitWebDriver"), f"--port={self._port}"]
        super().__init__(command, folder / "webkit.log", env=environment)
        self._url = f"http://127.0.0.1:{self._port}/session"

    def connect(self):
        wait_for(lambda: is_listening(self._port), START_SECONDS, "WebKit")
        self._url += "/" + self._call("", capabilities={})["sessionId"]

    def _call(self, path, **values):
        answer = requests.post(self._url + path, json=values, timeout=START_SECONDS)
        assert answer.ok, answer.text
        return answer.json()["value"]

    def open(self, url):
        self._call("/url", url=url)

    def reload(self):
        self._call("/refresh")

    def evaluate(self, expression, *arguments):
        return self._call("/execute/sync", script=f"return {expression}", args=arguments)

    def click(self, element):
        self._call(f"/element/{element}/click")
