"""The real agents, each with a scratch home and an environment that holds nothing of the caller's."""

import json
import platform
import subprocess
from abc import ABC, abstractmethod
from pathlib import Path

PLATFORM = "linux-arm64" if platform.machine() == "aarch64" else "linux-x64"


class Agent(ABC):
    source: str
    program: str

    def __init__(self, tools: Path, scratch: Path, url: str, *, default_model: bool = False) -> None:
        """Without `default_model`, the agent is given a model with a small window, whose calls are direct."""
        self.default_model = default_model
        self.packages = tools / "node_modules"
        self.home = scratch / "home"
        self.workspace = scratch / "my project"
        self.home.mkdir()
        self.workspace.mkdir()
        self.environment = {"HOME": str(self.home), "PATH": f"{tools}/node/bin:/usr/bin:/bin", "LANG": "C.UTF-8"}
        self.configure(url)

    @property
    def full_at(self) -> int:
        """A context of this size is past the agent's own threshold."""
        return 990_000 if self.default_model else 190_000

    @abstractmethod
    def configure(self, url: str) -> None: ...

    @abstractmethod
    def command(self, resume: list[str], text: str) -> list[str]:
        """One turn without a terminal. `resume` holds the arguments that choose a session."""

    @abstractmethod
    def resume_arguments(self, transcript: Path) -> list[str]: ...

    def turn(self, text: str, resume: list[str]) -> None:
        done = subprocess.run(
            self.command(resume, text),
            cwd=self.workspace,
            env=self.environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            timeout=180,
            check=False,
        )
        if done.returncode != 0:
            raise AssertionError(f"{self.program} failed:\n{done.stdout}\n{done.stderr}")

    def write(self, name: str, text: str) -> None:
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


class Pi(Agent):
    source = program = "pi"

    def configure(self, url: str) -> None:
        self.environment |= {"PI_OFFLINE": "1", "PI_SKIP_VERSION_CHECK": "1", "PI_TELEMETRY": "0"}
        if self.default_model:
            self.environment["ANTHROPIC_API_KEY"] = "dummy"
            self.write(".pi/agent/models.json", json.dumps({"providers": {"anthropic": {"baseUrl": url}}}))
            return
        models = [{"id": "scripted", "contextWindow": 200_000}]
        provider = {"baseUrl": f"{url}/v1", "api": "openai-completions", "apiKey": "dummy", "models": models}
        self.write(".pi/agent/models.json", json.dumps({"providers": {"mock": provider}}))
        self.write(".pi/agent/settings.json", json.dumps({"defaultProvider": "mock", "defaultModel": "scripted"}))

    def command(self, resume: list[str], text: str) -> list[str]:
        return [str(self.packages / ".bin/pi"), *resume, "-p", text]

    def resume_arguments(self, transcript: Path) -> list[str]:
        return ["--session", str(transcript)]


class ClaudeCode(Agent):
    source = "claude-code"
    program = "claude"

    def configure(self, url: str) -> None:
        self.environment |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "dummy",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
            "DISABLE_TELEMETRY": "1",
            "DISABLE_ERROR_REPORTING": "1",
            "DISABLE_AUTOUPDATER": "1",
        }
        if not self.default_model:
            self.environment["ANTHROPIC_MODEL"] = "claude-sonnet-4-5"

    def command(self, resume: list[str], text: str) -> list[str]:
        program = self.packages / f"@anthropic-ai/claude-code-{PLATFORM}/claude"
        return [str(program), *resume, "-p", text, "--allowedTools", "Bash,Write"]

    def resume_arguments(self, transcript: Path) -> list[str]:
        return ["--resume", transcript.stem]


class Codex(Agent):
    source = program = "codex"

    @property
    def full_at(self) -> int:
        return 250_000

    def configure(self, url: str) -> None:
        self.environment["MOCK_KEY"] = "dummy"
        model = "" if self.default_model else 'model = "gpt-5.4"'
        settings = f"""
            {model}
            model_provider = "mock"
            sandbox_mode = "danger-full-access"
            check_for_update_on_startup = false
            analytics.enabled = false
            feedback.enabled = false
            features.plugins = false

            [model_providers.mock]
            name = "mock"
            base_url = "{url}/v1"
            env_key = "MOCK_KEY"
            wire_api = "responses"
        """
        self.write(".codex/config.toml", settings)

    def command(self, resume: list[str], text: str) -> list[str]:
        program = next(self.packages.glob(f"@openai/codex-{PLATFORM}/vendor/*/*/codex"))
        return [str(program), "exec", "--skip-git-repo-check", *resume, text]

    def resume_arguments(self, transcript: Path) -> list[str]:
        return ["resume", transcript.stem[-36:]]


class Opencode(Agent):
    source = program = "opencode"

    def configure(self, url: str) -> None:
        self.environment |= {
            "ANTHROPIC_API_KEY": "dummy",
            "OPENCODE_DISABLE_MODELS_FETCH": "1",
            "OPENCODE_DISABLE_AUTOUPDATE": "1",
            # Before it loads a plugin, opencode tries to download its own package for plugins.
            "npm_config_offline": "true",
        }
        settings = {
            "enabled_providers": ["anthropic"],
            "provider": {"anthropic": {"options": {"baseURL": f"{url}/v1"}}},
        }
        self.write(".config/opencode/opencode.json", json.dumps(settings))
        (self.home / "bin").mkdir()
        (self.home / "bin/opencode").symlink_to(self.packages / f"opencode-{PLATFORM}/bin/opencode")
        self.environment["PATH"] += f":{self.home}/bin"

    def command(self, resume: list[str], text: str) -> list[str]:
        return [str(self.home / "bin/opencode"), "run", *resume, text]

    def resume_arguments(self, transcript: Path) -> list[str]:
        return ["--session", transcript.name]
