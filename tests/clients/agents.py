"""Claude Code and Codex, set up by the manual's own text, and how a model speaks to each.

`call` and `write` are steps of a script: they yield the model's replies, and return what the client then showed it.
"""

import base64
import io
import json
import re
import shlex
import subprocess
import sys
import uuid
from pathlib import Path
from typing import NamedTuple

from PIL import Image

from tests.clients.model import scripted
from tests.support.parts import PATH, ROOT, need
from tests.support.source import UVX
from tests.workspace.enclosure import enclosure

SKILL = "neural-labs-tools:neural-labs-tools"


class Shown(NamedTuple):
    text: str
    pictures: list


class Release(NamedTuple):
    """A git repository of the project, and a cache from which uv can install it with no network."""

    repository: Path
    cache: Path


def manual(heading):
    """The code blocks of a section of docs/install.md."""
    section = (ROOT / "docs/install.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n#")[0]
    return re.findall(r"^```\w+\n(.*?)^```", section, re.DOTALL | re.MULTILINE)


def picture(encoded):
    return Image.open(io.BytesIO(base64.b64decode(encoded.rpartition(",")[2])))


class Agent:
    """Works in a project's folder, with an empty home and none of this process's environment."""

    def __init__(self, home, project, simulator, release):
        need(self.program)
        self.home, self.project = home, project
        self.request = None  # The latest that the model got.
        self._placeholders = {
            "YOUR_KEY": simulator.env["PEXELS_API_KEY"],
            "/srv/projects": str(project.parent),
            "git+REPOSITORY_URL": f"git+{release.repository.as_uri()}",
            "REPOSITORY_URL": shlex.quote(str(release.repository)),
        }
        network = {name: simulator.env[name] for name in ("HTTPS_PROXY", "NO_PROXY", "SSL_CERT_FILE")}
        self.environment = network | {"HOME": str(home), "PATH": f"{home / 'bin'}:{PATH}"}
        self._launcher("provider-mcp", f'PYTHONPATH="{ROOT}" exec "{sys.executable}" -P -m provider_mcp')
        self._launcher("uvx", f'exec "{UVX}" --offline --cache-dir "{release.cache}" --python "{sys.executable}"')

    def _launcher(self, name, command):
        path = self.home / "bin" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(f'#!/bin/sh\n{command} "$@"\n')
        path.chmod(0o755)

    def _filled_in(self, block):
        for placeholder, value in self._placeholders.items():
            block = block.replace(placeholder, value)
        return block

    def take_turn(self, script):
        with scripted(script, self.done()) as address, enclosure() as enclosed:
            *set_up, run = map(self._filled_in, manual(self.heading))
            commands = f"cd {shlex.quote(str(self.project))}\n{self.prepare(address, *set_up)}\n{run}"
            streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
            ran = subprocess.run([*enclosed, "sh", "-ec", commands], env=self.environment, text=True, **streams)
        assert ran.returncode == 0, ran.stdout
        assert script.gi_frame is None, f"the turn ended before the script did: {ran.stdout}"


class ClaudeCode(Agent):
    program, heading = "claude", "Claude Code"
    server = "plugin_neural-labs-tools_media"

    def prepare(self, address, install):
        self.environment |= {
            "ANTHROPIC_BASE_URL": address,
            "ANTHROPIC_API_KEY": "not-a-key",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }
        return install

    def done(self):
        return self._reply({"type": "text", "text": ""}, {"type": "text_delta", "text": "Done."}, "end_turn")

    def call(self, tool, arguments):
        name = f"mcp__{self.server}__{tool}"
        yield from self._use("ToolSearch", query=f"select:{name}")
        return (yield from self._use(name, **arguments))

    def read_skill(self):
        yield from self._use("Skill", skill=SKILL)

    def write(self, path, text):
        yield from self._use("Write", file_path=str(self.project / path), content=text)

    def _use(self, tool, /, **arguments):
        use = {"type": "tool_use", "id": f"toolu_{uuid.uuid4().hex}", "name": tool, "input": {}}
        self.request = yield self._reply(
            use, {"type": "input_json_delta", "partial_json": json.dumps(arguments)}, "tool_use"
        )
        blocks = [
            block for each in self.request["messages"] if isinstance(each["content"], list) for block in each["content"]
        ]
        (content,) = [block["content"] for block in blocks if block.get("tool_use_id") == use["id"]]
        if isinstance(content, str):
            return Shown(content, [])
        pictures = [picture(part["source"]["data"]) for part in content if part["type"] == "image"]
        return Shown("".join(part.get("text", "") for part in content), pictures)

    @staticmethod
    def _reply(block, delta, reason):
        usage = {"input_tokens": 1, "output_tokens": 1}
        message = {"id": f"msg_{uuid.uuid4().hex}", "role": "assistant", "model": "scripted", "content": []}
        return [
            {"type": "message_start", "message": message | {"type": "message", "usage": usage}},
            {"type": "content_block_start", "index": 0, "content_block": block},
            {"type": "content_block_delta", "index": 0, "delta": delta},
            {"type": "content_block_stop", "index": 0},
            {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage},
            {"type": "message_stop"},
        ]


class ClaudeCodeWithManyProjects(ClaudeCode):
    heading, server = "Many projects in one folder", "neural-labs-tools"


class Codex(Agent):
    """With its default model, which calls tools from JavaScript."""

    program, heading = "codex", "Codex"
    namespace = "mcp__neural_labs_tools"
    choice = ""

    def prepare(self, address, install, config):
        provider = f'model_provider = "scripted"\nmodel_providers.scripted = {{name = "s", base_url = "{address}"}}'
        (self.home / ".codex").mkdir()
        (self.home / ".codex/config.toml").write_text(f"{self.choice}\n{provider}\n{config}")
        return f"git init -q\n{install}"

    def done(self):
        return self._reply(
            {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
        )

    def call(self, tool, arguments):
        called = f"await tools.{self.namespace}__{tool}({json.dumps(arguments)})"
        return self._run(f"for (const part of ({called}).content) part.type == 'image' ? image(part) : text(part.text)")

    def write(self, path, text):
        return self._run(f"text(await tools.apply_patch({json.dumps(self._patch(path, text))}))")

    def read_skill(self):
        """Codex lists each skill's file, and leaves the reading to the model."""
        command = {"cmd": "cat ~/.codex/plugins/cache/neural-labs/neural-labs-tools/*/entrypoint/skill/SKILL.md"}
        yield from self._run(f"text((await tools.exec_command({json.dumps(command)})).output)")
        assert f"- {SKILL}: " in json.dumps(self.request)

    def _run(self, code):
        return self._use(type="custom_tool_call", name="exec", input=f'// @exec: {{"yield_time_ms": 120000}}\n{code}')

    def _use(self, **item):
        call = f"call_{uuid.uuid4().hex}"
        self.request = yield self._reply(item | {"call_id": call})
        _, answer = [each for each in self.request["input"] if each.get("call_id") == call]
        output = answer["output"]
        parts = [{"text": output}] if isinstance(output, str) else output
        text = "".join(part.get("text", "") for part in parts).split("Output:", 1)[-1].strip()
        return Shown(text, [picture(part["image_url"]) for part in parts if "image_url" in part])

    @staticmethod
    def _patch(path, text):
        lines = "".join(f"+{line}\n" for line in text.splitlines())
        return f"*** Begin Patch\n*** Add File: {path}\n{lines}*** End Patch\n"

    @staticmethod
    def _reply(item):
        return [
            {"type": "response.created", "response": {"id": "reply"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": "reply"}},
        ]


class CodexDirect(Codex):
    """With a model that calls tools one by one. Codex then chooses which part of a result it sees."""

    choice = 'model = "gpt-5.5"'

    def call(self, tool, arguments):
        return self._use(type="function_call", namespace=self.namespace, name=tool, arguments=json.dumps(arguments))

    def write(self, path, text):
        return self._use(type="custom_tool_call", name="apply_patch", input=self._patch(path, text))
